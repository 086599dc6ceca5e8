# libcorbel: the modules as one shared library, which exports the public API alone.
add_library(corbel SHARED)
add_library(corbel::corbel ALIAS corbel)
get_property(modules GLOBAL PROPERTY CORBEL_SHIPPED_MODULES)
foreach(module ${modules})
  target_link_libraries(corbel PRIVATE corbel_${module})
  target_sources(corbel PRIVATE $<TARGET_OBJECTS:corbel_${module}>)
endforeach()

include(GNUInstallDirs)
target_include_directories(corbel PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(corbel PUBLIC cxx_std_20)

# It exports what the modules' exports.map files list, and nothing of its dependencies.
file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/exports.map)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lists})
foreach(list ${lists})
  file(READ ${list} text)
  string(APPEND symbols "${text}")
endforeach()
set(exports ${PROJECT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{\nglobal:\n@symbols@\nlocal: *;\n};\n" @ONLY)
target_link_options(corbel PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
# Its threads and its CUDA runtime outlive a dlclose, so its code must too.
target_link_options(corbel PRIVATE LINKER:-z,nodelete)
if(NOT CORBEL_SANITIZE AND NOT CORBEL_FUZZ) # Clang leaves the sanitizers' runtime to the program.
  target_link_options(corbel PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(corbel PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                        LINKER_LANGUAGE CXX LINK_DEPENDS ${exports})
