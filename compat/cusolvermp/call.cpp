#include "call.hpp"

namespace corbel::cusolvermp {

dense::View Call::view(const Matrix& matrix, std::int64_t rows, std::int64_t columns) const {
  const cusolverMpMatrixDescriptor& descriptor = required(matrix.descriptor, "a descriptor");
  const Arrangement& theirs = *descriptor.arrangement;
  const bool is_a_line = grid.rows() == 1 || grid.columns() == 1;
  if (theirs.comm != arrangement.comm || theirs.grid.rows() != grid.rows() ||
      (theirs.order != arrangement.order && !is_a_line)) {
    throw Unsupported("the matrices' grids must have one communicator, shape and mapping");
  }
  if (matrix.first_row < 1 || matrix.first_column < 1) {
    throw InputError("rows and columns count from 1");
  }
  // Routines that only read the matrix take the view as a constant one again.
  return {{const_cast<void*>(matrix.local), descriptor.type},
          descriptor.layout,
          matrix.first_row - 1,
          matrix.first_column - 1,
          rows,
          columns};
}

dense::Scalars Call::scalars(const void* data) const { return {const_cast<void*>(data), type}; }

dense::Scalars Call::reals(void* data) const {
  using enum dense::ScalarType;
  return {data, type == real_single || type == complex_single ? real_single : real_double};
}

cusolverStatus_t run(const char* function, cusolverMpHandle_t handle, const Matrix& a,
                     const std::function<void(const Call&)>& work) {
  return guard(function, [&] {
    Arrangement& arrangement = *required(a.descriptor, "the descriptor of A").arrangement;
    const OnDevice device(required(handle, "handle").device);
    arrangement.ranks.together([&] {
      if (has_gpu()) arrangement.grid.set_stream(handle->stream);
      work({arrangement, arrangement.grid, a.descriptor->type, handle->stream});
    });
  });
}

cusolverStatus_t run(const char* function, cusolverMpHandle_t handle, const Matrix& a,
                     cudaDataType_t type, int* info,
                     const std::function<std::int64_t(const Call&)>& work) {
  const auto store = [&](int value) {
    if (info != nullptr) copy(info, &value, sizeof(value), handle->stream);
  };
  return run(function, handle, a, [&](const Call& call) {
    store(-1);
    if (scalar_type(type) != call.type) {
      throw Unsupported("the type of the computation must be that of the matrices");
    }
    store(static_cast<int>(work(call)));
  });
}

Operation to_operation(cublasOperation_t operation) {
  if (operation == CUBLAS_OP_N) return Operation::none;
  if (operation == CUBLAS_OP_T) return Operation::transpose;
  if (operation == CUBLAS_OP_C) return Operation::conjugate_transpose;
  throw InputError("the operation must be CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C");
}

Triangle to_triangle(cublasFillMode_t triangle) {
  if (triangle == CUBLAS_FILL_MODE_LOWER) return Triangle::lower;
  if (triangle == CUBLAS_FILL_MODE_UPPER) return Triangle::upper;
  throw InputError("the triangle must be CUBLAS_FILL_MODE_LOWER or CUBLAS_FILL_MODE_UPPER");
}

}  // namespace corbel::cusolvermp
