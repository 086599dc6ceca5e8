# What the benchmarks share: problems, timing, the backward error and tables.
add_library(corbel_bench_support STATIC problem.cpp table.cpp)
target_include_directories(corbel_bench_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(corbel_bench_support PUBLIC corbel_io corbel_models)

if(CORBEL_CUDA)
  add_subdirectory(gpu)
endif()
