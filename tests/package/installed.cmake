# Installs Corbel, moves the tree, and builds and runs outside programs against it.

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

if(BUNDLED) # Nothing but the C and C++ runtimes may come from outside the tree.
  run(ldd ${SCRATCH}/prefix/bin/corbel)
  string(REGEX MATCHALL "=> [^\n]*" outside "${output}")
  list(FILTER outside EXCLUDE REGEX "/prefix/|/lib(c|dl|gcc_s|m|pthread|rt|stdc..)\\.so")
  if(outside)
    message(FATAL_ERROR "The installed tree depends on ${outside}")
  endif()
endif()

function(expect_answer program)
  run(${program})
  if(NOT output MATCHES "${EXPECTED}")
    message(FATAL_ERROR "${program} printed:\n${output}")
  endif()
endfunction()

run(${CMAKE_COMMAND} -S ${SOURCE}/examples -B ${SCRATCH}/examples -G ${GENERATOR}
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${SCRATCH}/prefix)
run(${CMAKE_COMMAND} --build ${SCRATCH}/examples --target smallest_example)
expect_answer(${SCRATCH}/examples/smallest_example)

set(ENV{PKG_CONFIG_PATH} ${SCRATCH}/prefix/${LIBDIR}/pkgconfig)
run(pkg-config --cflags --libs corbel)
separate_arguments(flags UNIX_COMMAND "${output}")
run(${COMPILER} -std=c++20 ${SOURCE}/examples/smallest.cpp ${flags} -o ${SCRATCH}/by_pkg_config)
expect_answer(${SCRATCH}/by_pkg_config)

# A CUDA runtime or standard template that leaked out could take the place of the program's own.
run(${NM} --dynamic --defined-only --format=posix ${LIBRARY})
string(REGEX REPLACE "(_Z(T[ISV])?NK?6corbel|corbel_)[^\n]*\n" "" foreign "${output}")
if(NOT foreign STREQUAL "")
  message(FATAL_ERROR "libcorbel exports symbols that are not its own:\n${foreign}")
endif()
