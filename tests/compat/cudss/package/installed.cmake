# Installs libcorbel and the layer, moves the tree, and builds and runs a client on each interface.

# Runs a command that must succeed, and sets `output`.
function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(check interface wanted library functions suffix)
  set(prefix ${SCRATCH}/prefix/compat/cudss-${interface})
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${SCRATCH}/${interface} -G ${GENERATOR}
      -DCMAKE_C_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${prefix} -DWANTED=${wanted})
  run(${CMAKE_COMMAND} --build ${SCRATCH}/${interface})
  foreach(PROGRAM ${SCRATCH}/${interface}/with_cudss ${SCRATCH}/${interface}/with_cudss_static)
    include(${CMAKE_CURRENT_LIST_DIR}/../compare.cmake)
  endforeach()

  run(${NM} --dynamic --defined-only --with-symbol-versions ${prefix}/lib/${library})
  string(REGEX MATCHALL " T cudss[A-Za-z0-9]+${suffix}\n" own "${output}")
  string(REGEX MATCHALL " [^A] [^\n]+\n" all "${output}")
  list(LENGTH own count)
  if(NOT count EQUAL functions OR NOT own STREQUAL all)
    message(FATAL_ERROR "${library} should export ${functions} functions alone:\n${output}")
  endif()
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
foreach(folder ${BUILD} ${BUILD}/compat/cudss)
  run(${CMAKE_COMMAND} -DCMAKE_INSTALL_PREFIX=${SCRATCH}/first -DCMAKE_INSTALL_LOCAL_ONLY=ON
      -P ${folder}/cmake_install.cmake)
endforeach()
file(RENAME ${SCRATCH}/first ${SCRATCH}/prefix)
check(1.0 0.8.0 libcudss.so.1 44 @@libcudss.so.1)
check(0.7 0.7.0 libcudss.so.0 34 "")
