# Installs the library, its headers, the command line, and the package that find_package reads.
include(CMakePackageConfigHelpers)

set_target_properties(corbel PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS corbel EXPORT corbel)
install(DIRECTORY include/corbel TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(corbel_cli PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib}
                                            INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS corbel_cli)

# No dependency shows in the headers, so the exported target is the whole package.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/corbel)
install(EXPORT corbel NAMESPACE corbel:: FILE corbel-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(corbel-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/corbel-config-version.cmake DESTINATION ${package_folder})
