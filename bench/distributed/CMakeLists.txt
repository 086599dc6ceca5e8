# corbel_distributed_bench: the sparse solver on MPI ranks, against parallel MUMPS if it is installed.
if(NOT TARGET corbel_mpi)
  return()
endif()
add_executable(corbel_distributed_bench main.cpp)
target_compile_definitions(corbel_distributed_bench PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
# LAPACK comes before MUMPS, so that both solvers use the same BLAS.
target_link_libraries(corbel_distributed_bench PRIVATE corbel::corbel corbel_bench_support
                                                       LAPACK::LAPACK MPI::MPI_C)

find_path(CORBEL_MUMPS_INCLUDE_DIR dmumps_c.h)
find_library(CORBEL_dmumps_LIBRARY dmumps)
find_library(CORBEL_zmumps_LIBRARY zmumps)
if(CORBEL_MUMPS_INCLUDE_DIR AND CORBEL_dmumps_LIBRARY AND CORBEL_zmumps_LIBRARY)
  target_sources(corbel_distributed_bench PRIVATE ../cpu/mumps.cpp)
  target_compile_definitions(corbel_distributed_bench PRIVATE CORBEL_WITH_MUMPS)
  target_include_directories(corbel_distributed_bench SYSTEM PRIVATE ${CORBEL_MUMPS_INCLUDE_DIR})
  target_link_libraries(corbel_distributed_bench PRIVATE ${CORBEL_dmumps_LIBRARY}
                                                         ${CORBEL_zmumps_LIBRARY})
endif()
