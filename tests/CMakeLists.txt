find_package(GTest REQUIRED)

# Tests take longer to compile than to run. The references that they compute stay optimized.
add_compile_options($<$<CONFIG:Release>:-Og>)

corbel_module(test_support support corbel_io corbel_models LAPACK::LAPACK GTest::gtest)
target_include_directories(corbel_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(corbel_test_support PRIVATE $<$<CONFIG:Release>:-O2>)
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
# The tests that every executor must pass. A program links them with its own numeric/backend.hpp.
add_library(corbel_contract_tests OBJECT numeric/executor_contract_test.cpp
                                         numeric/factors_contract_test.cpp)
target_link_libraries(corbel_contract_tests PUBLIC corbel_symbolic corbel_test_support)
add_executable(cpu_contract_test numeric/cpu/backend.cpp)
target_link_libraries(cpu_contract_test PRIVATE corbel_contract_tests corbel_cpu GTest::gtest_main)
add_test(NAME cpu_contract COMMAND cpu_contract_test)
corbel_test(cpu numeric/cpu corbel_cpu)
add_subdirectory(emulator)
corbel_test(emulator emulator corbel_emulator)
add_subdirectory(numeric/cuda)
add_subdirectory(solver)
corbel_add_present(batch products comm dense doctor c_api compat/cudss compat/cusolvermp
                   compat/scalapack bindings)
if(CORBEL_BENCH)
  add_subdirectory(bench)
endif()
add_subdirectory(apps)
if(CORBEL_FUZZ)
  add_subdirectory(fuzz)
endif()
