# The same tests of the CUDA executor run on the emulator and, where there is one, on the GPU.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
file(GLOB emulated_sources CONFIGURE_DEPENDS emulated/*_test.cpp)
set(common corbel_contract_tests corbel_test_support)

add_executable(emulated_test backend.cpp ${sources} ${emulated_sources})
target_link_libraries(emulated_test PRIVATE ${common} corbel_gpu_emulated GTest::gtest_main)
target_compile_definitions(emulated_test PRIVATE CORBEL_TEST_ON_EMULATOR=true)
add_test(NAME emulated COMMAND emulated_test)

if(CORBEL_CUDA)
  add_executable(gpu_test backend.cpp main.cpp ${sources})
  target_link_libraries(gpu_test PRIVATE ${common} corbel_gpu)
  target_compile_definitions(gpu_test PRIVATE CORBEL_TEST_ON_EMULATOR=false)
  add_test(NAME gpu COMMAND gpu_test)
  set_tests_properties(gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()
