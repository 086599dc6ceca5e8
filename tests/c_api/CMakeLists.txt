# Plain C99 against the shared library.
foreach(name common sparse batch)
  add_executable(c_${name}_test ${name}_test.c check.c)
  target_link_libraries(c_${name}_test PRIVATE corbel m)
  target_compile_options(c_${name}_test PRIVATE -Wpedantic -Wstrict-prototypes)
  add_test(NAME c_${name} COMMAND c_${name}_test)
endforeach()
find_package(Threads REQUIRED)
target_link_libraries(c_common_test PRIVATE Threads::Threads)

add_executable(c_api_example ${PROJECT_SOURCE_DIR}/examples/c_api.c)
target_link_libraries(c_api_example PRIVATE corbel)
add_test(NAME c_api_example COMMAND c_api_example)
set_tests_properties(c_api_example PROPERTIES PASS_REGULAR_EXPRESSION
                     "x = 1 2 3.*doubled, x = 0.5 1 1.5.*backward error")
