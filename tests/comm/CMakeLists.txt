add_library(corbel_comm_gpu_emulated STATIC ${PROJECT_SOURCE_DIR}/src/comm/gpu/cuda.cpp)
target_link_libraries(corbel_comm_gpu_emulated PUBLIC corbel_core corbel_emulator)

# What every transport must pass. A program links it with its own `carriers`.
add_library(corbel_comm_tests OBJECT group_test.cpp device_test.cpp)
target_link_libraries(corbel_comm_tests PUBLIC corbel_comm GTest::gtest)
add_library(corbel_comm_on_threads OBJECT on_threads.cpp)
target_link_libraries(corbel_comm_on_threads PUBLIC corbel_comm GTest::gtest_main)

add_library(fake_nccl MODULE fake_nccl.cpp)
add_executable(comm_test self_check_test.cpp)
target_link_libraries(comm_test PRIVATE corbel_comm_tests corbel_comm_on_threads
                                        corbel_comm_gpu_emulated)
target_compile_definitions(comm_test PRIVATE CORBEL_FAKE_NCCL="$<TARGET_FILE:fake_nccl>")
add_dependencies(comm_test fake_nccl)
add_test(NAME comm COMMAND comm_test)

if(CORBEL_CUDA)
  add_executable(comm_gpu_test on_gpu.cpp)
  target_link_libraries(comm_gpu_test PRIVATE corbel_comm_tests corbel_comm_on_threads
                                              corbel_comm_gpu)
  add_test(NAME comm_gpu COMMAND comm_gpu_test)
  set_tests_properties(comm_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()

if(TARGET corbel_mpi)
  # Its device test runs where there is a GPU.
  add_executable(comm_mpi_test on_mpi.cpp)
  target_link_libraries(comm_mpi_test PRIVATE corbel_comm_tests corbel_comm_gpu MPI::MPI_C)
  target_compile_definitions(comm_mpi_test PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  corbel_mpi_test(comm_mpi 5 $<TARGET_FILE:comm_mpi_test>)

  add_library(corbel_test_client STATIC client.c)
  target_include_directories(corbel_test_client PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(corbel_test_client PUBLIC MPI::MPI_C m)
  add_executable(dense_c_api_test c_api_test.c)
  target_link_libraries(dense_c_api_test PRIVATE corbel_test_client corbel)
  corbel_mpi_test(dense_c_api 4 $<TARGET_FILE:dense_c_api_test>)

  add_executable(distributed_example ${PROJECT_SOURCE_DIR}/examples/distributed.cpp)
  target_link_libraries(distributed_example PRIVATE corbel)
  corbel_mpi_test(distributed_example 4 $<TARGET_FILE:distributed_example>)
endif()
