# libcusolverMp and libcal, which are one file. Their types come from the toolkit's headers.
if(CORBEL_CUDA)
  find_path(CORBEL_CUSOLVER_INCLUDE_DIR cusolverDn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(NOT CORBEL_CUDA OR NOT CORBEL_CUSOLVER_INCLUDE_DIR)
  message(STATUS "Corbel: building without libcusolverMp, which needs the toolkit's cusolverDn.h")
  return()
endif()

set(prefix ${PROJECT_BINARY_DIR}/compat/cusolvermp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(corbel_cusolvermp SHARED ${sources})
target_include_directories(corbel_cusolvermp PUBLIC include)
target_include_directories(corbel_cusolvermp SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS}
                                                           ${CORBEL_CUSOLVER_INCLUDE_DIR})
target_link_libraries(corbel_cusolvermp PRIVATE corbel corbel_comm_gpu)
target_link_options(corbel_cusolvermp PRIVATE LINKER:--version-script=${exports})
target_compile_options(corbel_cusolvermp PRIVATE $<$<CONFIG:Release>:-O1>) # Nothing here is a hot loop.
file(RELATIVE_PATH to_installed_corbel ${CMAKE_INSTALL_PREFIX}/compat/cusolvermp/lib
     ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(corbel_cusolvermp PROPERTIES
                      OUTPUT_NAME cusolverMp
                      LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${prefix}/lib
                      INSTALL_RPATH $ORIGIN/${to_installed_corbel})
add_custom_command(TARGET corbel_cusolvermp POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libcusolverMp.so ${prefix}/lib/libcal.so)
foreach(header cal.h cusolverMp.h)
  configure_file(include/${header} ${prefix}/include/${header} COPYONLY)
endforeach()

install(TARGETS corbel_cusolvermp LIBRARY DESTINATION compat/cusolvermp/lib)
install(FILES ${prefix}/lib/libcal.so DESTINATION compat/cusolvermp/lib)
install(DIRECTORY include DESTINATION compat/cusolvermp)
