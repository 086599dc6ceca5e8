# The same tests of the distributed factors run on CPUs, on the emulator and on a GPU.
add_library(corbel_fronts_tests OBJECT costs_test.cpp factors_test.cpp layouts.cpp)
target_link_libraries(corbel_fronts_tests PUBLIC corbel_distributed corbel_solver corbel_test_support)

set(emulated ${PROJECT_SOURCE_DIR}/src/numeric/distributed/cuda/card.cpp)
add_library(corbel_distributed_gpu_emulated STATIC ${emulated})
target_link_libraries(corbel_distributed_gpu_emulated PUBLIC corbel_distributed
                                                             corbel_dense_gpu_emulated)

add_executable(fronts_test)
target_link_libraries(fronts_test PRIVATE corbel_fronts_tests corbel_distributed
                                          corbel_distributed_gpu)
add_executable(fronts_emulated_test)
target_link_libraries(fronts_emulated_test PRIVATE corbel_fronts_tests corbel_distributed
                                                   corbel_distributed_gpu_emulated)

add_test(NAME fronts COMMAND fronts_test cpu)
add_test(NAME fronts_emulated COMMAND fronts_emulated_test emulator)
if(CORBEL_CUDA)
  add_test(NAME fronts_gpu COMMAND fronts_test gpu)
  set_tests_properties(fronts_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()
