corbel_test(bench . corbel_bench_support)

if(CORBEL_CUDA)
  # Without a GPU the benchmark measures the CPU executor.
  add_test(NAME bench_run COMMAND corbel_bench --only corbel --auto --repeats 1 model:poisson3d-6
                                  model:kkt3d-4 model:helmholtz3d-5 model:convection3d-5 model:none-1)
  set_tests_properties(bench_run PROPERTIES PASS_REGULAR_EXPRESSION
                       "Corbel, of 5: 4 solved to 1e-14, 4 to 1e-10, 1 failed")

  # A failure enters no mean, and an inaccurate answer not that of refactor + solve.
  add_test(NAME bench_means COMMAND corbel_bench --reuse ${CMAKE_CURRENT_SOURCE_DIR}/made_up.tsv
                                    accurate inaccurate failed)
  string(JOIN ".*" means "factor . times as fast . 4.00 . 2 . 2.00 . accurate"
                         "refactor . solve . times as fast . 3.00 . 1 "
                         "MiB . times as much . 1.00 . 2 . 2.00 . inaccurate")
  set_tests_properties(bench_means PROPERTIES PASS_REGULAR_EXPRESSION "${means}")
endif()

if(TARGET corbel_mpi)
  corbel_mpi_test(distributed_bench 2 $<TARGET_FILE:corbel_distributed_bench> model:poisson3d-8)
endif()
