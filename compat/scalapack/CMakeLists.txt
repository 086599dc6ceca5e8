# libcorbel_scalapack, which goes in front of the caller's own ScaLAPACK and uses its BLACS.
add_library(corbel_scalapack SHARED blacs.cpp call.cpp routines.cpp)
target_link_libraries(corbel_scalapack PRIVATE corbel corbel_core)
# Bound lazily, so that it can be preloaded into a launcher or shell that has no BLACS.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(corbel_scalapack PRIVATE LINKER:--version-script=${exports} LINKER:-z,lazy)
target_compile_options(corbel_scalapack PRIVATE $<$<CONFIG:Release>:-O1>) # Nothing here is a hot loop.
file(RELATIVE_PATH to_installed_corbel ${CMAKE_INSTALL_PREFIX}/compat/scalapack/lib
     ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(corbel_scalapack PROPERTIES
                      LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/compat/scalapack/lib
                      INSTALL_RPATH $ORIGIN/${to_installed_corbel})
install(TARGETS corbel_scalapack LIBRARY DESTINATION compat/scalapack/lib)
