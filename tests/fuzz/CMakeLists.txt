add_executable(read_fuzzer read_fuzzer.cpp)
target_link_libraries(read_fuzzer PRIVATE corbel_io)
target_link_options(read_fuzzer PRIVATE -fsanitize=fuzzer)
