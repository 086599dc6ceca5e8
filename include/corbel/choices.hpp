// The choices that every part of the API shares.
#pragma once

struct CUstream_st;  // what a cudaStream_t points to

namespace corbel {

enum class Kind {
  automatic,  ///< detected from the values
  spd,        ///< symmetric or Hermitian, and positive definite: Cholesky
  symmetric,  ///< A = Aᵀ, real or complex: LDLᵀ
  hermitian,  ///< A = Aᴴ: LDLᴴ
  general,    ///< LU
};

enum class Device {
  automatic,  ///< the GPU where there is one and it pays
  cpu,
  gpu,
};

enum class Precision {
  full,   ///< factors in the matrix's own scalar type
  mixed,  ///< single-precision factors of a double-precision matrix, while they suffice
};

enum class Ordering {
  automatic,
  minimum_degree,
  nested_dissection,
  given,  ///< Options::permutation
};

/// The matrix that a solve applies the inverse of.
enum class Operation { none, transpose, conjugate_transpose };

const char* to_string(Kind kind) noexcept;
const char* to_string(Device device) noexcept;
const char* to_string(Precision precision) noexcept;
const char* to_string(Ordering ordering) noexcept;

}  // namespace corbel
