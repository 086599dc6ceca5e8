# corbel_bench: Corbel against cuDSS, which is optional and is loaded at run time.
set(CORBEL_CUDSS_ROOT "$ENV{CORBEL_CUDSS_ROOT}" CACHE PATH "The folder that holds cuDSS's include/ and lib/")
find_path(CORBEL_CUDSS_INCLUDE_DIR cudss.h HINTS ${CORBEL_CUDSS_ROOT}/include)

add_executable(corbel_bench card.cpp comparison.cpp corbel_contender.cpp main.cpp measure.cpp
                            result.cpp settings.cpp system.cpp)
target_link_libraries(corbel_bench PRIVATE corbel::corbel corbel_bench_support CUDA::cublas
                                           CUDA::cudart_static)
if(CORBEL_CUDSS_INCLUDE_DIR)
  target_sources(corbel_bench PRIVATE cudss_contender.cpp)
  target_include_directories(corbel_bench SYSTEM PRIVATE ${CORBEL_CUDSS_INCLUDE_DIR})
  set_target_properties(corbel_bench PROPERTIES BUILD_RPATH ${CORBEL_CUDSS_INCLUDE_DIR}/../lib)
else()
  message(STATUS "Corbel: benchmarking without cuDSS, since CORBEL_CUDSS_ROOT does not hold it")
  target_sources(corbel_bench PRIVATE no_cudss.cpp)
endif()
