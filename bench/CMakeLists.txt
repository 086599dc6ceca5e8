# What the benchmarks share: problems, timing, the backward error and tables.
add_library(corbel_bench_support STATIC problem.cpp table.cpp)
target_include_directories(corbel_bench_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(corbel_bench_support PUBLIC corbel_io corbel_models)

if(CORBEL_CUDA)
  add_subdirectory(gpu)
endif()

# METIS is a yardstick for the ordering, and is linked into nothing else.
find_path(CORBEL_METIS_INCLUDE_DIR metis.h)
find_library(CORBEL_METIS_LIBRARY metis)
if(CORBEL_METIS_INCLUDE_DIR AND CORBEL_METIS_LIBRARY)
  add_executable(corbel_ordering_bench ordering_bench.cpp)
  target_include_directories(corbel_ordering_bench SYSTEM PRIVATE ${CORBEL_METIS_INCLUDE_DIR})
  target_link_libraries(corbel_ordering_bench PRIVATE corbel::corbel corbel_bench_support
                                                      corbel_symbolic ${CORBEL_METIS_LIBRARY})
endif()

add_subdirectory(cpu)
add_subdirectory(batch)
add_subdirectory(hybrid)
add_subdirectory(products)
add_subdirectory(dense)
add_subdirectory(distributed)
