# The dense factorizations: their balance over ranks, and their speed against the usual libraries.
add_library(corbel_dense_bench_support STATIC factorization.cpp)
target_link_libraries(corbel_dense_bench_support PUBLIC corbel::corbel corbel_bench_support)

add_executable(corbel_dense_balance balance.cpp)
target_link_libraries(corbel_dense_balance PRIVATE corbel_dense_bench_support)

find_library(CORBEL_SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack)
if(TARGET corbel_mpi AND CORBEL_SCALAPACK_LIBRARY)
  add_executable(corbel_dense_cpu_bench against_scalapack.cpp)
  target_compile_definitions(corbel_dense_cpu_bench PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  # LAPACK comes first, so that ScaLAPACK uses the same BLAS as Corbel.
  target_link_libraries(corbel_dense_cpu_bench PRIVATE corbel_dense_bench_support LAPACK::LAPACK
                                                       ${CORBEL_SCALAPACK_LIBRARY} MPI::MPI_C)
endif()

# The same for eigenvalues and singular values.
add_executable(corbel_spectral_balance spectral_balance.cpp)
target_link_libraries(corbel_spectral_balance PRIVATE corbel_dense_bench_support)

if(TARGET CUDA::cusolver AND TARGET CUDA::curand)
  add_executable(corbel_dense_gpu_bench against_cusolver.cpp)
  add_executable(corbel_spectral_bench spectral_gpu.cpp)
  foreach(program corbel_dense_gpu_bench corbel_spectral_bench)
    target_link_libraries(${program} PRIVATE corbel_dense_bench_support CUDA::cublas CUDA::curand
                                             CUDA::cusolver CUDA::cudart_static)
  endforeach()
endif()
