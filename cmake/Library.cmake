# libcorbel: the modules as one shared library, which exports the public API alone.
add_library(corbel SHARED)
add_library(corbel::corbel ALIAS corbel)
foreach(module core io models ordering symbolic cpu gpu solver)
  target_link_libraries(corbel PRIVATE corbel_${module})
  target_sources(corbel PRIVATE $<TARGET_OBJECTS:corbel_${module}>)
endforeach()

include(GNUInstallDirs)
target_include_directories(corbel PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(corbel PUBLIC cxx_std_20)

set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(corbel PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
if(NOT CORBEL_SANITIZE AND NOT CORBEL_FUZZ) # Clang leaves the sanitizers' runtime to the program.
  target_link_options(corbel PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(corbel PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                        LINKER_LANGUAGE CXX LINK_DEPENDS ${exports})
