# Installs the library, its headers, the command line, and what find_package and pkg-config read.
# Every path in the tree is relative, so it can be moved.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/corbel TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(bundle ${CMAKE_INSTALL_LIBDIR}/corbel)
if(CORBEL_BUNDLE)
  install(TARGETS corbel EXPORT corbel RUNTIME_DEPENDENCY_SET bundle)
  # Every system has the C and C++ runtimes, and a second copy would clash with the program's.
  install(RUNTIME_DEPENDENCY_SET bundle DESTINATION ${bundle}
          PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|dl|gcc_s|m|pthread|rt|stdc\\+\\+)\\.so)")
  install(CODE "set(notices \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DOCDIR}/bundled\")")
  install(SCRIPT cmake/Notices.cmake)
  # An RPATH, unlike a RUNPATH, also serves the bundled libraries' own dependencies.
  target_link_options(corbel PRIVATE LINKER:--disable-new-dtags
                      INTERFACE $<INSTALL_INTERFACE:LINKER:-rpath-link,$<INSTALL_PREFIX>/${bundle}>)
  set_target_properties(corbel PROPERTIES INSTALL_RPATH $ORIGIN/corbel)
else()
  install(TARGETS corbel EXPORT corbel)
  set_target_properties(corbel PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

if(TARGET corbel_cli)
  file(RELATIVE_PATH lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(corbel_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${lib};$ORIGIN/${lib}/corbel")
  if(CORBEL_BUNDLE)
    target_link_options(corbel_cli PRIVATE LINKER:--disable-new-dtags)
  else()
    set_target_properties(corbel_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
  install(TARGETS corbel_cli)
endif()

# No dependency shows in the headers, so the exported target is the whole package.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/corbel)
install(EXPORT corbel NAMESPACE corbel:: FILE corbel-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(corbel-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/corbel-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/corbel.pc.in corbel.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/corbel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME corbel-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
