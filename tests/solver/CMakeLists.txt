# The same cases run on the CPU, the emulated GPU and a real one; on_*.cpp says which.
file(GLOB cases CONFIGURE_DEPENDS cases/*.cpp)
add_library(solver_cases OBJECT ${cases} fixture.cpp)
target_link_libraries(solver_cases PUBLIC corbel_solver corbel_test_support)

# solver_program(NAME GPU_LIBRARY SOURCE...)
function(solver_program name gpu)
  add_executable(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE corbel_solver ${gpu} corbel_test_support
                                             GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

solver_program(solver corbel_gpu $<TARGET_OBJECTS:solver_cases> on_cpu.cpp device_choice_test.cpp)
solver_program(solver_emulated corbel_gpu_emulated $<TARGET_OBJECTS:solver_cases> on_emulator.cpp
               device_memory_test.cpp emulated_test.cpp hybrid_test.cpp stream_test.cpp)
add_library(failing_new OBJECT failing_new.cpp)
target_link_libraries(failing_new PRIVATE corbel_test_support)
solver_program(solver_allocation corbel_gpu_emulated allocation_test.cpp
               $<TARGET_OBJECTS:failing_new>)
if(TARGET CUDA::cudart_static)
  solver_program(solver_gpu corbel_gpu $<TARGET_OBJECTS:solver_cases> on_gpu.cpp
                 device_memory_test.cpp hybrid_test.cpp stream_test.cpp)
  set_tests_properties(solver_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()
