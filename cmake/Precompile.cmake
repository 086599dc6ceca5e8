# Precompiles the standard headers once, and with GoogleTest once more, for every target of the
# project. That saves nearly a second a source. GCC falls back on the plain headers for a
# source whose flags do not suit the precompiled ones.
set(standard_headers algorithm array atomic chrono cmath complex functional map memory mutex numeric
                     optional span stdexcept string string_view variant vector)

function(corbel_precompiled name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE OpenMP::OpenMP_CXX)
  foreach(header ${ARGN})
    target_precompile_headers(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

function(corbel_use_precompiled folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(sources ${target} SOURCES)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    if(NOT sources MATCHES "\\.cpp" OR sources MATCHES "\\.c(;|$)" OR target MATCHES "^corbel_precompiled")
      continue()
    endif()
    if(libraries MATCHES "GTest::|corbel_test_support")
      target_precompile_headers(${target} REUSE_FROM corbel_precompiled_tests)
    else()
      target_precompile_headers(${target} REUSE_FROM corbel_precompiled)
    endif()
    set_target_properties(${target} PROPERTIES PCH_WARN_INVALID OFF)
    # As the headers were compiled. A program would otherwise have -fPIE.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fPIC;-fopenmp>")
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  list(FILTER folders EXCLUDE REGEX "/(bindings|examples)(/|$)") # These show what a user includes.
  foreach(subfolder ${folders})
    corbel_use_precompiled(${subfolder})
  endforeach()
endfunction()

corbel_precompiled(corbel_precompiled ${standard_headers})
if(CORBEL_TESTS)
  corbel_precompiled(corbel_precompiled_tests ${standard_headers} filesystem gtest/gtest.h)
  find_package(GTest REQUIRED)
  target_link_libraries(corbel_precompiled_tests PRIVATE GTest::gtest)
endif()
corbel_use_precompiled(${PROJECT_SOURCE_DIR})
