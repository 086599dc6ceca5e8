# corbel_module(NAME FOLDER LIBRARY...) makes the static library corbel_NAME of a folder's sources.
function(corbel_module name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
  add_library(corbel_${name} STATIC ${sources})
  target_include_directories(corbel_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                   ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(corbel_${name} PUBLIC ${ARGN})
endfunction()

# corbel_ship(NAME...) makes modules part of libcorbel.
function(corbel_ship)
  set_property(GLOBAL APPEND PROPERTY CORBEL_SHIPPED_MODULES ${ARGN})
endfunction()

# corbel_copy(TARGET FOLDER FILE...) keeps copies of the files in a folder, beside the target.
function(corbel_copy target folder)
  add_custom_target(${target}_files COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
                    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${ARGN} ${folder})
  add_dependencies(${target} ${target}_files)
endfunction()
