// Scatter and gather, the factorizations and their solves. The caller's workspace is not used.
#include <algorithm>

#include "call.hpp"
#include "pivots.hpp"

using namespace corbel;
using namespace corbel::cusolvermp;

cusolverStatus_t cusolverMpMatrixScatterH2D(cusolverMpHandle_t handle, int64_t m, int64_t n,
                                            void* a, int64_t ia, int64_t ja,
                                            cusolverMpMatrixDescriptor_t a_layout, int root,
                                            const void* whole, int64_t leading_dimension) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, [&](const Call& call) {
    dense::scatter(call.grid, root, call.scalars(whole), leading_dimension,
                   call.view(matrix, m, n));
  });
}

cusolverStatus_t cusolverMpMatrixGatherD2H(cusolverMpHandle_t handle, int64_t m, int64_t n,
                                           const void* a, int64_t ia, int64_t ja,
                                           cusolverMpMatrixDescriptor_t a_layout, int root,
                                           void* whole, int64_t leading_dimension) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, [&](const Call& call) {
    dense::gather(call.grid, call.view(matrix, m, n), root, call.scalars(whole), leading_dimension);
  });
}

cusolverStatus_t cusolverMpGetrf(cusolverMpHandle_t handle, int64_t m, int64_t n, void* a,
                                 int64_t ia, int64_t ja, cusolverMpMatrixDescriptor_t a_layout,
                                 int64_t* pivots, cudaDataType_t type, void*, size_t, void*, size_t,
                                 int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    const dense::View factors = call.view(matrix, m, n);
    if (!is_pivoting(call, pivots)) return dense::getrf(call.grid, factors, {});
    std::vector<int64_t> ours = make_pivots(call, factors);
    const int64_t zero_pivot = dense::getrf(call.grid, factors, ours.data());
    store_pivots(call, factors, ours, pivots);
    return zero_pivot;
  });
}

cusolverStatus_t cusolverMpGetrs(cusolverMpHandle_t handle, cublasOperation_t operation, int64_t n,
                                 int64_t nrhs, const void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, const int64_t* pivots,
                                 void* b, int64_t ib, int64_t jb,
                                 cusolverMpMatrixDescriptor_t b_layout, cudaDataType_t type, void*,
                                 size_t, void*, size_t, int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    const dense::View factors = call.view(matrix, n, n);
    std::vector<int64_t> ours;
    if (is_pivoting(call, pivots)) ours = load_pivots(call, factors, pivots);
    dense::getrs(call.grid, to_operation(operation), factors, ours.empty() ? nullptr : ours.data(),
                 call.view({b, ib, jb, b_layout}, n, nrhs));
    return 0;
  });
}

cusolverStatus_t cusolverMpPotrf(cusolverMpHandle_t handle, cublasFillMode_t triangle, int64_t n,
                                 void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, cudaDataType_t type, void*,
                                 size_t, void*, size_t, int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    return dense::potrf(call.grid, to_triangle(triangle), call.view(matrix, n, n));
  });
}

cusolverStatus_t cusolverMpPotrs(cusolverMpHandle_t handle, cublasFillMode_t triangle, int64_t n,
                                 int64_t nrhs, const void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, void* b, int64_t ib,
                                 int64_t jb, cusolverMpMatrixDescriptor_t b_layout,
                                 cudaDataType_t type, void*, size_t, void*, size_t, int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    dense::potrs(call.grid, to_triangle(triangle), call.view(matrix, n, n),
                 call.view({b, ib, jb, b_layout}, n, nrhs));
    return 0;
  });
}

cusolverStatus_t cusolverMpGeqrf(cusolverMpHandle_t handle, int64_t m, int64_t n, void* a,
                                 int64_t ia, int64_t ja, cusolverMpMatrixDescriptor_t a_layout,
                                 void* tau, cudaDataType_t type, void*, size_t, void*, size_t,
                                 int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    dense::geqrf(call.grid, call.view(matrix, m, n), call.scalars(tau));
    return 0;
  });
}

cusolverStatus_t cusolverMpOrmqr(cusolverMpHandle_t handle, cublasSideMode_t side,
                                 cublasOperation_t operation, int64_t m, int64_t n, int64_t k,
                                 const void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, const void* tau, void* c,
                                 int64_t ic, int64_t jc, cusolverMpMatrixDescriptor_t c_layout,
                                 cudaDataType_t type, void*, size_t, void*, size_t, int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    const bool is_left = side == CUBLAS_SIDE_LEFT;
    if (!is_left && side != CUBLAS_SIDE_RIGHT)
      throw InputError("the side is neither left nor right");
    dense::ormqr(call.grid, is_left ? dense::Side::left : dense::Side::right,
                 to_operation(operation), call.view(matrix, is_left ? m : n, k), call.scalars(tau),
                 call.view({c, ic, jc, c_layout}, m, n));
    return 0;
  });
}

cusolverStatus_t cusolverMpOrgqr(cusolverMpHandle_t handle, int64_t m, int64_t n, int64_t k,
                                 void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, const void* tau,
                                 cudaDataType_t type, void*, size_t, void*, size_t, int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    dense::orgqr(call.grid, call.view(matrix, m, n), k, call.scalars(tau));
    return 0;
  });
}

cusolverStatus_t cusolverMpGels(cusolverMpHandle_t handle, cublasOperation_t operation, int64_t m,
                                int64_t n, int64_t nrhs, void* a, int64_t ia, int64_t ja,
                                cusolverMpMatrixDescriptor_t a_layout, void* b, int64_t ib,
                                int64_t jb, cusolverMpMatrixDescriptor_t b_layout,
                                cudaDataType_t type, void*, size_t, void*, size_t, int* info) {
  const Matrix matrix{a, ia, ja, a_layout};
  return run(__func__, handle, matrix, type, info, [&](const Call& call) {
    return dense::gels(call.grid, to_operation(operation), call.view(matrix, m, n),
                       call.view({b, ib, jb, b_layout}, std::max(m, n), nrhs));
  });
}
