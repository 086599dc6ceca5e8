// One collective call: on the handle's GPU and stream, with one outcome on all ranks.
#pragma once

#include <cstdint>
#include <functional>

#include "boundary.hpp"

namespace corbel::cusolvermp {

/// The four arguments that stand for a submatrix.
struct Matrix {
  const void* local;
  std::int64_t first_row;
  std::int64_t first_column;
  cusolverMpMatrixDescriptor_t descriptor;
};

struct Call {
  /// Throws unless the matrix is on a grid like A's.
  [[nodiscard]] dense::View view(const Matrix& matrix, std::int64_t rows,
                                 std::int64_t columns) const;
  [[nodiscard]] dense::Scalars scalars(const void* data) const;
  [[nodiscard]] dense::Scalars reals(void* data) const;

  Arrangement& arrangement;
  dense::Grid& grid;
  dense::ScalarType type;
  cudaStream_t stream;
};

/// Stores what `work` returns in `info`, unless that is null; or -1 if it throws.
cusolverStatus_t run(const char* function, cusolverMpHandle_t handle, const Matrix& a,
                     cudaDataType_t type, int* info,
                     const std::function<std::int64_t(const Call&)>& work);
/// For scatter and gather, which have no `type` and `info`.
cusolverStatus_t run(const char* function, cusolverMpHandle_t handle, const Matrix& a,
                     const std::function<void(const Call&)>& work);

Operation to_operation(cublasOperation_t operation);
Triangle to_triangle(cublasFillMode_t triangle);

}  // namespace corbel::cusolvermp
