# corbel_products_bench: the products against cuBLASLt, cuBLAS, cuSPARSE and cuSOLVER.
foreach(library cublasLt cublas cusparse cusolver curand)
  if(NOT CORBEL_CUDA OR NOT TARGET CUDA::${library})
    message(STATUS "Corbel: leaving out the products' benchmark, which needs CUDA and ${library}")
    return()
  endif()
  list(APPEND vendors CUDA::${library})
endforeach()

add_executable(corbel_products_bench gemv.cpp main.cpp matmul.cpp solve.cpp spmv.cpp support.cpp)
target_link_libraries(corbel_products_bench PRIVATE corbel::corbel corbel_bench_support ${vendors}
                                                    CUDA::cudart_static OpenMP::OpenMP_CXX)
target_compile_options(corbel_products_bench PRIVATE $<$<CONFIG:Release>:-O1>)
