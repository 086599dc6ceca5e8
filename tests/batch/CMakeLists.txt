# The same cases run on the CPU, the emulated GPU and a real one, as those of the solver do.
add_library(batch_cases OBJECT failure_test.cpp forms_test.cpp members.cpp recovery_test.cpp
                              ../solver/fixture.cpp)
target_link_libraries(batch_cases PUBLIC corbel_batch corbel_test_support)

# batch_program(NAME GPU_LIBRARY SOURCE...)
function(batch_program name gpu)
  add_executable(${name}_test $<TARGET_OBJECTS:batch_cases> ${ARGN})
  target_link_libraries(${name}_test PRIVATE corbel_batch corbel_solver ${gpu} corbel_test_support
                                             GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

batch_program(batch corbel_gpu ../solver/on_cpu.cpp)
batch_program(batch_emulated corbel_gpu_emulated ../solver/on_emulator.cpp device_test.cpp
              emulated_test.cpp)
if(TARGET CUDA::cudart_static)
  batch_program(batch_gpu corbel_gpu ../solver/on_gpu.cpp device_test.cpp)
  set_tests_properties(batch_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()

if(CORBEL_BENCH AND CORBEL_CUDA) # Without a GPU the benchmark measures the CPU.
  add_test(NAME batch_bench_run COMMAND corbel_batch_bench 5 model:poisson2d-6 3 model:kkt3d-3 schur
                                        model:poisson3d-4 schur model:convection3d-4)
endif()
