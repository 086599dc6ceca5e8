# corbel_hybrid_bench: Corbel and cuDSS under limits on the GPU's memory.
if(TARGET corbel_bench_gpu)
  add_executable(corbel_hybrid_bench main.cpp)
  target_link_libraries(corbel_hybrid_bench PRIVATE corbel_bench_gpu)
endif()
