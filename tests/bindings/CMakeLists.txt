# The Python package and the MEX function, from their places in the build folder.
if(CORBEL_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(pytest ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  add_test(NAME python COMMAND ${pytest} -m "not gpu")
  add_test(NAME python_gpu COMMAND ${pytest} -m gpu)
  set_tests_properties(python python_gpu PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  set_tests_properties(python_gpu PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped, ")
endif()

find_program(CORBEL_OCTAVE octave-cli)
if(TARGET corbel_mex AND CORBEL_OCTAVE AND NOT CORBEL_SANITIZE AND NOT CORBEL_FUZZ)
  set(octave ${CORBEL_OCTAVE} --no-init-file --no-history --path ${PROJECT_BINARY_DIR}/matlab)
  add_test(NAME octave COMMAND ${octave} --eval "[n, all] = test('corbel_test.m', 'quiet', stdout);
    printf('%d of %d passed\\n', n, all); exit(n < all || all == 0)"
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/matlab)
  add_test(NAME octave_example COMMAND ${octave} ${PROJECT_SOURCE_DIR}/examples/heat_flow.m)
endif()
