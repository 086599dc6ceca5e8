# corbel_batch_bench: uniform batches and Schur complements, against cuDSS.
if(TARGET corbel_bench_gpu)
  add_executable(corbel_batch_bench main.cpp schur.cpp uniform.cpp)
  target_link_libraries(corbel_batch_bench PRIVATE corbel_bench_gpu)
endif()
