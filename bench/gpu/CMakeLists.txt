# corbel_bench: Corbel against cuDSS, which is optional and is loaded at run time.
set(CORBEL_CUDSS_ROOT "$ENV{CORBEL_CUDSS_ROOT}" CACHE PATH "The folder that holds cuDSS's include/ and lib/")
find_path(CORBEL_CUDSS_INCLUDE_DIR cudss.h HINTS ${CORBEL_CUDSS_ROOT}/include)

# The card and the two solvers, which other benchmarks use too.
add_library(corbel_bench_gpu STATIC card.cpp corbel_contender.cpp result.cpp system.cpp)
target_link_libraries(corbel_bench_gpu PUBLIC corbel::corbel corbel_bench_support CUDA::cublas
                                              CUDA::cudart_static)
if(CORBEL_CUDSS_INCLUDE_DIR)
  target_sources(corbel_bench_gpu PRIVATE cudss_contender.cpp)
  target_include_directories(corbel_bench_gpu SYSTEM PRIVATE ${CORBEL_CUDSS_INCLUDE_DIR})
  target_link_options(corbel_bench_gpu INTERFACE LINKER:-rpath,${CORBEL_CUDSS_INCLUDE_DIR}/../lib)
else()
  message(STATUS "Corbel: benchmarking without cuDSS, since CORBEL_CUDSS_ROOT does not hold it")
  target_sources(corbel_bench_gpu PRIVATE no_cudss.cpp)
endif()

add_executable(corbel_bench comparison.cpp main.cpp measure.cpp settings.cpp)
target_link_libraries(corbel_bench PRIVATE corbel_bench_gpu)
