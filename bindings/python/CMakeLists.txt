# The Python package: in python/ of the build folder, or as the contents of a wheel.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(folder ${PROJECT_BINARY_DIR}/python/corbel)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(corbel_python NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -Wno-shadow)
target_compile_definitions(corbel_python PRIVATE CORBEL_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(corbel_python PRIVATE corbel::corbel OpenMP::OpenMP_CXX)
set_target_properties(corbel_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${folder}
                                               INSTALL_RPATH $ORIGIN)

file(GLOB package CONFIGURE_DEPENDS corbel/*.py corbel/*.pyi corbel/py.typed)
corbel_copy(corbel_python ${folder} ${package})

if(SKBUILD)
  # A wheel holds no links, so the library is one file under the name that loads it.
  set_target_properties(corbel PROPERTIES VERSION ${PROJECT_VERSION_MAJOR}
                                          INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS corbel corbel_python LIBRARY DESTINATION corbel COMPONENT python NAMELINK_SKIP)
endif()
