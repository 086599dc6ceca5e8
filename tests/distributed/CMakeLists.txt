# The same cases run on CPUs, on the emulated GPU and on a real one, as those of the solver do.
add_library(distributed_cases OBJECT solver_test.cpp failures_test.cpp ../solver/fixture.cpp)
target_link_libraries(distributed_cases PUBLIC corbel_solver corbel_comm corbel_test_support)

# distributed_program(NAME GPU_LIBRARY SOURCE...)
function(distributed_program name gpu)
  add_executable(${name}_test ${ARGN} $<TARGET_OBJECTS:corbel_distributed_solver>)
  target_link_libraries(${name}_test PRIVATE distributed_cases corbel_solver corbel_distributed
                                             ${gpu} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1 TIMEOUT 300)
endfunction()

distributed_program(distributed corbel_distributed_gpu ../solver/on_cpu.cpp)
distributed_program(distributed_emulated corbel_distributed_gpu_emulated ../solver/on_emulator.cpp
                    device_test.cpp)
if(CORBEL_CUDA)
  distributed_program(distributed_gpu corbel_distributed_gpu ../solver/on_gpu.cpp device_test.cpp)
  set_tests_properties(distributed_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()

add_executable(c_distributed_test ../c_api/distributed_test.c ../c_api/check.c)
target_link_libraries(c_distributed_test PRIVATE corbel m)
add_test(NAME c_distributed COMMAND c_distributed_test)
if(TARGET corbel_mpi)
  corbel_mpi_test(c_distributed_mpi 3 $<TARGET_FILE:c_distributed_test>)
  corbel_mpi_test(sparse_ranks_example 4 $<TARGET_FILE:sparse_ranks_example>)
endif()
