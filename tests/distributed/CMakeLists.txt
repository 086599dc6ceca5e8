# The same cases run on CPUs, on the emulated GPU and on a real one, as those of the solver do.
add_library(distributed_cases OBJECT solver_test.cpp failures_test.cpp shared_matrices_test.cpp
                                     ../solver/fixture.cpp)
add_library(distributed_thread_cases OBJECT on_threads.cpp transport_test.cpp)
foreach(cases distributed_cases distributed_thread_cases)
  target_link_libraries(${cases} PUBLIC corbel_solver corbel_comm corbel_test_support)
endforeach()

# distributed_program(NAME GPU_LIBRARY SOURCE...)
function(distributed_program name gpu)
  add_executable(${name}_test ${ARGN} $<TARGET_OBJECTS:corbel_distributed_solver>)
  target_link_libraries(${name}_test PRIVATE corbel_solver corbel_distributed ${gpu}
                                             corbel_test_support GTest::gtest_main)
endfunction()

# distributed_test(NAME COMMAND...)
function(distributed_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1 TIMEOUT 300)
endfunction()

set(cases $<TARGET_OBJECTS:distributed_cases>)
set(on_threads ${cases} $<TARGET_OBJECTS:distributed_thread_cases>)
distributed_program(distributed corbel_distributed_gpu ${on_threads} ../solver/on_cpu.cpp)
distributed_test(distributed distributed_test)
distributed_program(distributed_emulated corbel_distributed_gpu_emulated ${on_threads}
                    ../solver/on_emulator.cpp device_test.cpp emulated_test.cpp)
distributed_test(distributed_emulated distributed_emulated_test)

distributed_program(distributed_allocation corbel_distributed_gpu_emulated allocation_test.cpp
                    $<TARGET_OBJECTS:failing_new>)
distributed_test(distributed_allocation distributed_allocation_test)

# The promises of one device, kept by ranks behind a SparseSolver, but for the calls that they lack.
set(promises --gtest_filter=-*Schur*:Async.*:Factorization.*:Analysis.*:SharedMatrices.*)
distributed_program(solver_ranks corbel_distributed_gpu $<TARGET_OBJECTS:solver_cases>
                    ../solver/on_cpu.cpp)
distributed_test(solver_ranks solver_ranks_test ${promises})
set_property(TEST solver_ranks APPEND PROPERTY ENVIRONMENT CORBEL_TEST_RANKS=3)

if(CORBEL_CUDA)
  add_library(distributed_gpu_cases OBJECT device_test.cpp)
  target_link_libraries(distributed_gpu_cases PUBLIC distributed_cases corbel_distributed_gpu)
  list(APPEND cases $<TARGET_OBJECTS:distributed_gpu_cases>)
  distributed_program(distributed_gpu corbel_distributed_gpu ${on_threads}
                      $<TARGET_OBJECTS:distributed_gpu_cases> ../solver/on_gpu.cpp)
  distributed_test(distributed_gpu distributed_gpu_test)
  distributed_program(solver_ranks_gpu corbel_distributed_gpu $<TARGET_OBJECTS:solver_cases>
                      ../solver/on_gpu.cpp)
  distributed_test(solver_ranks_gpu solver_ranks_gpu_test ${promises})
  set_property(TEST solver_ranks_gpu APPEND PROPERTY ENVIRONMENT CORBEL_TEST_RANKS=2)
  set_tests_properties(distributed_gpu solver_ranks_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()

add_executable(c_distributed_test ../c_api/distributed_test.c ../c_api/check.c)
target_link_libraries(c_distributed_test PRIVATE corbel m)
add_test(NAME c_distributed COMMAND c_distributed_test)

if(TARGET corbel_mpi)
  distributed_program(distributed_mpi corbel_distributed_gpu ${cases} on_mpi.cpp)
  target_link_libraries(distributed_mpi_test PRIVATE MPI::MPI_C)
  target_compile_definitions(distributed_mpi_test PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set(program $<TARGET_FILE:distributed_mpi_test> --gtest_brief=1)
  corbel_mpi_test(distributed_mpi 4 ${program} --gtest_filter=Ranks.*:Failures.*)
  if(CORBEL_CUDA)
    corbel_mpi_test(distributed_mpi_gpu 4 ${program} --gtest_filter=-Devices.* gpu)
    set_tests_properties(distributed_mpi_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
  endif()
  corbel_mpi_test(c_distributed_mpi 3 $<TARGET_FILE:c_distributed_test>)
  corbel_mpi_test(sparse_ranks_example 4 $<TARGET_FILE:sparse_ranks_example>)
endif()
