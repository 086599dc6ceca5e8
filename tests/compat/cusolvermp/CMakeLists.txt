if(TARGET corbel_mpi AND TARGET corbel_cusolvermp)
  add_executable(cusolvermp_client_test client_test.c)
  target_link_libraries(cusolvermp_client_test PRIVATE corbel_test_client corbel_cusolvermp
                                                       CUDA::cudart_static)
  corbel_mpi_test(cusolvermp_client 4 $<TARGET_FILE:cusolvermp_client_test>)
endif()
