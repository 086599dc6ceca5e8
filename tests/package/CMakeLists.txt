# The library as users get it: the examples, in this tree and against an installed copy.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)

function(test_example name output)
  add_test(NAME ${name}_example COMMAND ${name}_example)
  set_tests_properties(${name}_example PROPERTIES PASS_REGULAR_EXPRESSION ${output})
endfunction()

# Dense LAPACK gives x[0] = 0.618 for poisson3d-10 and a right-hand side of ones.
set(smallest_output "x.0. = 0.618.*doubled, x.0. = 0.309")
test_example(smallest ${smallest_output})
test_example(schur "x.0. = 0.618.*x.999. = 0.618")
test_example(batch "largest backward error [0-9.]+e-1[5-7]")
test_example(convolution "9.5 12.5 0 0 12.5 9.5 5 5")

if(CORBEL_CUDA)
  add_test(NAME device_memory_example COMMAND device_memory_example)
  set_tests_properties(device_memory_example PROPERTIES LABELS gpu PASS_REGULAR_EXPRESSION "x = 1 2 3"
                                                        SKIP_REGULAR_EXPRESSION "needs a GPU")
endif()

if(NOT CORBEL_SANITIZE AND NOT CORBEL_FUZZ) # Their library needs a program that is built alike.
  add_test(NAME installed_package
           COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSOURCE=${PROJECT_SOURCE_DIR}
                   -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/installed -DGENERATOR=${CMAKE_GENERATOR}
                   -DCOMPILER=${CMAKE_CXX_COMPILER} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:corbel>
                   -DBUNDLED=${CORBEL_BUNDLE} -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
                   -DEXPECTED=${smallest_output} -P ${CMAKE_CURRENT_SOURCE_DIR}/installed.cmake)
endif()
