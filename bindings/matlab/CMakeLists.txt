# The MEX function for Octave, with the .m files, in matlab/ of the build folder.
find_program(CORBEL_OCTAVE_CONFIG octave-config)
if(CORBEL_OCTAVE_CONFIG)
  execute_process(COMMAND ${CORBEL_OCTAVE_CONFIG} --print OCTINCLUDEDIR OUTPUT_VARIABLE headers
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_path(CORBEL_MEX_INCLUDE_DIR mex.h PATHS ${headers} NO_DEFAULT_PATH)
if(NOT CORBEL_MEX_INCLUDE_DIR)
  message(STATUS "Corbel: building no MEX function, since Octave's headers were not found")
  return()
endif()

set(folder ${PROJECT_BINARY_DIR}/matlab)
add_library(corbel_mex MODULE corbel_mex.cpp)
target_include_directories(corbel_mex SYSTEM PRIVATE ${CORBEL_MEX_INCLUDE_DIR})
target_link_options(corbel_mex PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(corbel_mex PRIVATE corbel::corbel)
set_target_properties(corbel_mex PROPERTIES PREFIX "" SUFFIX .mex LIBRARY_OUTPUT_DIRECTORY ${folder}
                                            INSTALL_RPATH $ORIGIN/../..)

file(GLOB scripts CONFIGURE_DEPENDS *.m)
corbel_copy(corbel_mex ${folder} ${scripts})
install(TARGETS corbel_mex DESTINATION ${CMAKE_INSTALL_LIBDIR}/corbel/matlab)
install(FILES ${scripts} DESTINATION ${CMAKE_INSTALL_LIBDIR}/corbel/matlab)
