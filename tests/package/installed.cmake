# Installs Corbel, moves the tree, and builds and runs an outside project against it.

# Runs a command that must succeed, and sets `output`.
function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output ERROR_VARIABLE output RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "${ARGN} failed (${failed}):\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/first)
file(RENAME ${SCRATCH}/first ${SCRATCH}/prefix)
run(${SCRATCH}/prefix/bin/corbel solve model:poisson2d-10 --device cpu)

run(${CMAKE_COMMAND} -S ${SOURCE}/examples -B ${SCRATCH}/examples -G ${GENERATOR}
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${SCRATCH}/prefix)
run(${CMAKE_COMMAND} --build ${SCRATCH}/examples --target smallest_example)
run(${SCRATCH}/examples/smallest_example)
if(NOT output MATCHES "${EXPECTED}")
  message(FATAL_ERROR "The example printed:\n${output}")
endif()

# A CUDA runtime or standard template that leaked out could take the place of the program's own.
run(${NM} --dynamic --defined-only --format=posix ${LIBRARY})
string(REGEX REPLACE "(_Z(T[ISV])?NK?6corbel|corbel_)[^\n]*\n" "" foreign "${output}")
if(NOT foreign STREQUAL "")
  message(FATAL_ERROR "libcorbel exports symbols that are not its own:\n${foreign}")
endif()
