add_library(corbel_thread_layer SHARED thread_layer.cpp)
target_link_libraries(corbel_thread_layer PRIVATE cudss_headers)

# The same cases run on libcudss.so.1 with host arrays, on the emulated GPU, and on a real one.
file(GLOB cases CONFIGURE_DEPENDS cases/*.cpp)
add_library(cudss_cases OBJECT ${cases} client.cpp)
target_include_directories(cudss_cases PUBLIC .)
target_link_libraries(cudss_cases PUBLIC cudss_headers corbel_thread_layer GTest::gtest)
target_compile_options(cudss_cases PRIVATE -O0)

add_executable(cudss_test on_host.cpp logger_test.cpp)
target_link_libraries(cudss_test PRIVATE cudss_cases cudss_1_0 GTest::gtest_main)
add_test(NAME cudss COMMAND cudss_test)

add_executable(cudss_emulated_test on_device.cpp $<TARGET_OBJECTS:corbel_distributed_solver>
                                   ${PROJECT_SOURCE_DIR}/compat/cudss/src/device/cuda.cpp)
target_link_libraries(cudss_emulated_test PRIVATE cudss_cases cudss_translation cudss_interface_1_0
                                                  corbel_batch corbel_solver corbel_distributed
                                                  corbel_distributed_gpu_emulated)
add_test(NAME cudss_emulated COMMAND cudss_emulated_test)

if(CORBEL_CUDA)
  add_executable(cudss_gpu_test on_device.cpp)
  target_link_libraries(cudss_gpu_test PRIVATE cudss_cases cudss_1_0 CUDA::cudart_static)
  add_test(NAME cudss_gpu COMMAND cudss_gpu_test)
  set_tests_properties(cudss_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()

# cudss_comparison(NAME LIBRARY...) builds comparison.c and checks what it prints.
function(cudss_comparison name)
  add_executable(${name} comparison.c)
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${name}>
                                -P ${CMAKE_CURRENT_SOURCE_DIR}/compare.cmake)
  if(CUDA::cudart_static IN_LIST ARGN)
    target_compile_definitions(${name} PRIVATE ON_GPU)
    set_tests_properties(${name} PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION Skipped)
  endif()
endfunction()

foreach(interface 1_0 0_7)
  cudss_comparison(cudss_comparison_${interface} cudss_${interface})
  if(CORBEL_CUDA)
    cudss_comparison(cudss_gpu_comparison_${interface} cudss_${interface} CUDA::cudart_static)
  endif()
endforeach()

add_executable(cudss_by_name by_name.c)
target_link_libraries(cudss_by_name PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(cudss_by_name cudss_0_7)
add_test(NAME cudss_by_name COMMAND cudss_by_name)
set_tests_properties(cudss_by_name PROPERTIES
                     ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/compat/cudss-0.7/lib)

if(TARGET cudss_commlayer_openmpi)
  add_executable(cudss_layers layers.c)
  target_link_libraries(cudss_layers PRIVATE cudss_headers MPI::MPI_C ${CMAKE_DL_LIBS})
  add_dependencies(cudss_layers cudss_mtlayer_gomp_1_0 cudss_commlayer_openmpi_1_0)
  corbel_mpi_test(cudss_layers 2 $<TARGET_FILE:cudss_layers> $<TARGET_FILE_DIR:cudss_1_0>)

  foreach(interface 1_0 0_7)
    add_executable(cudss_mgmn_${interface} mgmn.c)
    target_link_libraries(cudss_mgmn_${interface} PRIVATE cudss_${interface} MPI::MPI_C)
    add_dependencies(cudss_mgmn_${interface} cudss_commlayer_openmpi_${interface})
    corbel_mpi_test(cudss_mgmn_${interface} 3 $<TARGET_FILE:cudss_mgmn_${interface}>
                    $<TARGET_FILE:cudss_commlayer_openmpi_${interface}>)
  endforeach()
  if(TARGET cudss_commlayer_nccl) # Its host's communicator is MPI's, so this needs no GPU.
    corbel_mpi_test(cudss_mgmn_nccl 2 $<TARGET_FILE:cudss_mgmn_1_0>
                    $<TARGET_FILE:cudss_commlayer_nccl_1_0>)
  endif()
endif()

if(NOT CORBEL_SANITIZE AND NOT CORBEL_FUZZ) # Their library needs a program that is built alike.
  add_test(NAME cudss_package
           COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DGENERATOR=${CMAKE_GENERATOR}
                   -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/installed -DCOMPILER=${CMAKE_C_COMPILER}
                   -DNM=${CMAKE_NM} -P ${CMAKE_CURRENT_SOURCE_DIR}/package/installed.cmake)
endif()
