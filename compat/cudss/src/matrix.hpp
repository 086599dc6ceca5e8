// What a cudssMatrix_t points to: a description of the caller's dense or CSR matrix, or of a batch.
#pragma once

#include <cstdint>
#include <vector>

#include "boundary.hpp"

namespace corbel::cudss {

/// `extent` is the leading dimension of a dense matrix, and the room for entries in a sparse one.
template <class Size>
struct SizesOf {
  Size rows{};
  Size columns{};
  Size extent{};

  friend bool operator==(const SizesOf&, const SizesOf&) = default;
};
using Sizes = SizesOf<std::int64_t>;

/// In a batch, each of these is an array of pointers.
template <class Pointer>
struct ArraysOf {
  Pointer offsets{};
  Pointer ends{};
  Pointer indices{};
  Pointer values{};
};
using Arrays = ArraysOf<const void*>;

/// How the arrays are to be read.
struct Encoding {
  cudaDataType_t offset_type = CUDA_R_32I;
  cudaDataType_t index_type = CUDA_R_32I;
  cudaDataType_t value_type = CUDA_R_64F;
  cudssMatrixType_t type = CUDSS_MTYPE_GENERAL;
  cudssMatrixViewType_t view = CUDSS_MVIEW_FULL;
  cudssIndexBase_t base = CUDSS_BASE_ZERO;
  cudssLayout_t layout = CUDSS_LAYOUT_COL_MAJOR;

  friend bool operator==(const Encoding&, const Encoding&) = default;
};

/// Where a getter is to put the encoding of a sparse matrix.
struct EncodingResults {
  cudaDataType_t* offset_type;
  cudaDataType_t* index_type;
  cudaDataType_t* value_type;
  cudssMatrixType_t* type;
  cudssMatrixViewType_t* view;
  cudssIndexBase_t* base;
};

// The bodies of the functions whose arguments differ between the interfaces.

void create_single(cudssMatrix_t* result, int format, Sizes sizes, Arrays arrays,
                   Encoding encoding);
void create_batch(cudssMatrix_t* result, int format, std::int64_t count, SizesOf<const void*> sizes,
                  Arrays arrays, Encoding encoding);
void get_csr(cudssMatrix_t matrix, SizesOf<std::int64_t*> sizes, ArraysOf<void**> arrays,
             EncodingResults encoding);
void get_batch_csr(cudssMatrix_t matrix, std::int64_t* count, SizesOf<void**> sizes,
                   ArraysOf<void***> arrays, EncodingResults encoding);

}  // namespace corbel::cudss

struct cudssMatrix {
  static constexpr auto kind = corbel::cudss::ObjectKind::matrix;
  static constexpr const char* name = "the matrix";

  [[nodiscard]] bool is(int flag) const { return (format & flag) != 0; }
  /// Each member's pointer, given one of `arrays`. What is in host memory may then be used.
  [[nodiscard]] std::vector<const void*> pointers(const void* array, cudaStream_t stream) const;
  /// Refuses the wrong one of dense and CSR, and what is stored in a way that Corbel cannot use.
  void require_usable(int dense_or_csr, const char* role) const;

  int format = 0;
  std::vector<corbel::cudss::Sizes> sizes{};          ///< of each member
  corbel::cudss::SizesOf<const void*> size_arrays{};  ///< of a batch, only to be handed back
  corbel::cudss::Arrays arrays{};
  corbel::cudss::Encoding encoding{};
  /// A process that is alone has all rows whatever these say: MFEM's serial solver leaves them 0.
  std::int64_t first_row = 0;
  std::int64_t last_row = 0;
};
