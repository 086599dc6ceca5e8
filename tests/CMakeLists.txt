find_package(GTest REQUIRED)

corbel_module(test_support support corbel_io corbel_models LAPACK::LAPACK GTest::gtest)
target_include_directories(corbel_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(corbel_test_support PRIVATE CORBEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# corbel_test(NAME FOLDER LIBRARY...) makes the program NAME_test of a folder's *_test.cpp files.
function(corbel_test name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(sources)
    add_executable(${name}_test ${sources})
    target_link_libraries(${name}_test PRIVATE ${ARGN} corbel_test_support GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name}_test)
  endif()
endfunction()

corbel_test(core core corbel_core)
corbel_test(io io corbel_io)
corbel_test(models models corbel_models)
corbel_test(ordering ordering corbel_ordering)
corbel_test(symbolic symbolic corbel_symbolic)
corbel_test(cpu numeric/cpu corbel_cpu)
corbel_test(solver solver corbel_solver corbel_gpu)
