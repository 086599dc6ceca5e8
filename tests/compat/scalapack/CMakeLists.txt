# ScaLAPACK's own testers through the layer, and a client for what they leave out.
if(NOT TARGET corbel_mpi)
  return()
endif()
find_library(CORBEL_SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack)
find_path(CORBEL_SCALAPACK_TESTERS xdlu
          PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack/openmpi-tests)

if(CORBEL_SCALAPACK_LIBRARY)
  add_executable(scalapack_client_test client_test.c)
  target_link_libraries(scalapack_client_test PRIVATE corbel_test_client corbel_scalapack
                                                      ${CORBEL_SCALAPACK_LIBRARY})
  # For its own pxerbla.
  target_link_options(scalapack_client_test PRIVATE LINKER:--export-dynamic)
  corbel_mpi_test(scalapack_client 4 $<TARGET_FILE:scalapack_client_test>)
endif()

# The sanitizers' runtime cannot be preloaded behind a program that was built without it.
if(NOT CORBEL_SCALAPACK_TESTERS OR CORBEL_SANITIZE)
  message(STATUS "Corbel: ScaLAPACK's testers will not be run")
  return()
endif()

# The testers read their input from the current folder.
function(corbel_scalapack_tester type tester)
  list(TRANSFORM ARGN PREPEND p${type} OUTPUT_VARIABLE routines)
  set(name scalapack_x${type}${tester})
  corbel_mpi_test(${name} 4 ${CMAKE_CURRENT_SOURCE_DIR}/run_tester $<TARGET_FILE:corbel_scalapack>
                  ${CORBEL_SCALAPACK_TESTERS}/x${type}${tester} ${routines})
  set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${type})
endfunction()

set(types s d c z)
set(triangles U L L U)
set(eigensolvers syevd syevd heevd heevd)
foreach(type triangle eigensolver IN ZIP_LISTS types triangles eigensolvers)
  foreach(input LU LLT QR LS SEP SVD)
    configure_file(inputs/${input}.dat ${type}/${input}.dat @ONLY)
  endforeach()
  corbel_scalapack_tester(${type} lu getrf getrs)
  corbel_scalapack_tester(${type} llt potrf potrs)
  corbel_scalapack_tester(${type} qr geqrf)
  corbel_scalapack_tester(${type} ls gels)
  corbel_scalapack_tester(${type} sep ${eigensolver})
endforeach()
corbel_scalapack_tester(s svd gesvd)
corbel_scalapack_tester(d svd gesvd)
