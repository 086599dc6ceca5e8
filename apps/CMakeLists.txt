# The command line. It solves through the public API. The doctor, model problems by rows, and the
# symbolic analysis that the page of `inspect` draws are not part of that, and are linked in.
find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(corbel_cli ${sources})
set_target_properties(corbel_cli PROPERTIES OUTPUT_NAME corbel)
target_compile_definitions(corbel_cli PRIVATE CORBEL_VERSION="${PROJECT_VERSION}")
target_include_directories(corbel_cli PRIVATE .)
target_link_libraries(corbel_cli PRIVATE corbel::corbel corbel_doctor corbel_doctor_gpu
                                         corbel_models corbel_symbolic ZLIB::ZLIB CLI11::CLI11
                                         nlohmann_json::nlohmann_json Threads::Threads)
# These run for microseconds, and optimizing their libraries' headers triples the time to compile.
set_source_files_properties(arguments.cpp json_report.cpp text_diagnosis.cpp page/advice.cpp
                            page/page.cpp PROPERTIES COMPILE_OPTIONS -Og)
