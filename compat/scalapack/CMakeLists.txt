# libcorbel_scalapack, which goes in front of the caller's own ScaLAPACK and uses its BLACS.
add_library(corbel_scalapack SHARED blacs.cpp call.cpp routines.cpp)
target_link_libraries(corbel_scalapack PRIVATE corbel corbel_core)
# Bound lazily, so that it can be preloaded into a launcher or shell that has no BLACS.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(corbel_scalapack PRIVATE LINKER:--version-script=${exports} LINKER:-z,lazy)
set_target_properties(corbel_scalapack PROPERTIES
                      LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/compat/scalapack/lib
                      INSTALL_RPATH $ORIGIN/../../../${CMAKE_INSTALL_LIBDIR})
install(TARGETS corbel_scalapack LIBRARY DESTINATION compat/scalapack/lib)
