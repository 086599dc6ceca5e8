// Creating, reading and changing matrix objects. No array of numbers is touched here.
#include "matrix.hpp"

#include "arrays.hpp"
#include "device.hpp"

namespace corbel::cudss {
namespace {

constexpr int dense = CUDSS_MFORMAT_DENSE;
constexpr int csr = CUDSS_MFORMAT_CSR;
constexpr int batch = CUDSS_MFORMAT_BATCH;

void check_range(int value, int last, const char* name) {
  if (value < 0 || value > last) invalid(name, " is ", value, ", which is none of its constants");
}

void check(const Encoding& encoding) {
  for (const int type : {encoding.offset_type, encoding.index_type}) {
    if (type != CUDA_R_32I && type != CUDA_R_64I) {
      invalid("an index type is ", type, "; use CUDA_R_32I or CUDA_R_64I");
    }
  }
  const int type = encoding.value_type;
  // 0.8 has this library's name too, and passes an index type in this place.
  if (speaks_0_7() && (type == CUDA_R_32I || type == CUDA_R_64I)) {
    unsupported("the values are integers; if the program was built for 0.8, compile it for 1.0");
  }
  if (type != CUDA_R_32F && type != CUDA_R_64F && type != CUDA_C_32F && type != CUDA_C_64F) {
    unsupported("the value type is ", type,
                "; Corbel takes real and complex numbers of 32 and 64 bits, and no double-double");
  }
  check_range(encoding.type, CUDSS_MTYPE_HPD, "the matrix type");
  check_range(encoding.view, CUDSS_MVIEW_UPPER, "the view");
  check_range(encoding.base, CUDSS_BASE_ONE, "the index base");
  check_range(encoding.layout, CUDSS_LAYOUT_ROW_MAJOR, "the layout");
}

/// The leading dimension waits for the matrix to be used: it may be that of a process's share.
void check(const Sizes& sizes) {
  if (sizes.rows < 0 || sizes.columns < 0 || sizes.extent < 0) {
    invalid("the sizes are ", sizes.rows, ", ", sizes.columns, " and ", sizes.extent,
            ", but none may be negative");
  }
}

void check(const Arrays& arrays) {
  if (arrays.ends != nullptr) unsupported("CSR has three arrays here; pass null for the row ends");
}

std::vector<std::int64_t> read_sizes(const void* array, std::int64_t count, cudaDataType_t type) {
  if (array == nullptr) invalid("an array of the batch's sizes is null");
  return unpack_indices(fetch(array, count * size_of(type), nullptr), type);
}

/// A matrix that must have these flags among those that are `relevant`.
cudssMatrix& with_format(cudssMatrix_t matrix, int flags, int relevant = dense | csr | batch) {
  const int format = live(matrix).format;
  if ((format & relevant) != flags) {
    invalid("this function is not for a ", (format & csr) != 0 ? "CSR " : "dense ",
            (format & batch) != 0 ? "batch" : "matrix");
  }
  return *matrix;
}

/// The interface takes constant arrays, and hands them back as they were before that.
template <class Pointer>
void give_back(Pointer* result, const void* array) {
  give(result, static_cast<Pointer>(const_cast<void*>(array)));
}

void give_sizes(const cudssMatrix& matrix, SizesOf<std::int64_t*> results) {
  give(results.rows, matrix.sizes[0].rows);
  give(results.columns, matrix.sizes[0].columns);
  give(results.extent, matrix.sizes[0].extent);
}

void give_sizes(const cudssMatrix& matrix, std::int64_t* count, SizesOf<void**> results) {
  give(count, std::ssize(matrix.sizes));
  give_back(results.rows, matrix.size_arrays.rows);
  give_back(results.columns, matrix.size_arrays.columns);
  give_back(results.extent, matrix.size_arrays.extent);
}

template <class Pointer>
void give_csr(const cudssMatrix& matrix, ArraysOf<Pointer*> arrays, EncodingResults encoding) {
  give_back(arrays.offsets, matrix.arrays.offsets);
  give_back(arrays.ends, matrix.arrays.ends);
  give_back(arrays.indices, matrix.arrays.indices);
  give_back(arrays.values, matrix.arrays.values);
  give(encoding.offset_type, matrix.encoding.offset_type);
  give(encoding.index_type, matrix.encoding.index_type);
  give(encoding.value_type, matrix.encoding.value_type);
  give(encoding.type, matrix.encoding.type);
  give(encoding.view, matrix.encoding.view);
  give(encoding.base, matrix.encoding.base);
}

void set_csr(cudssMatrix& matrix, const Arrays& arrays) {
  check(arrays);
  matrix.arrays = arrays;
}

}  // namespace

void create_single(cudssMatrix_t* result, int format, Sizes sizes, Arrays arrays,
                   Encoding encoding) {
  create(result, [&] {
    check(sizes);
    check(arrays);
    check(encoding);
    return cudssMatrix{.format = format, .sizes = {sizes}, .arrays = arrays, .encoding = encoding};
  });
}

void create_batch(cudssMatrix_t* result, int format, std::int64_t count, SizesOf<const void*> sizes,
                  Arrays arrays, Encoding encoding) {
  create(result, [&] {
    if (count < 1 || count > INT32_MAX) invalid("a batch cannot have ", count, " members");
    check(arrays);
    check(encoding);
    cudssMatrix matrix{
        .format = format | batch, .size_arrays = sizes, .arrays = arrays, .encoding = encoding};
    const auto rows = read_sizes(sizes.rows, count, encoding.index_type);
    const auto columns = read_sizes(sizes.columns, count, encoding.index_type);
    // With two integer types, the counts of entries could have either. The offsets tell them too.
    const auto extents = encoding.offset_type == encoding.index_type
                             ? read_sizes(sizes.extent, count, encoding.index_type)
                             : std::vector<std::int64_t>(count, INT64_MAX);
    for (std::int64_t m = 0; m < count; ++m) {
      check(matrix.sizes.emplace_back(Sizes{rows[m], columns[m], extents[m]}));
    }
    return matrix;
  });
}

void get_csr(cudssMatrix_t matrix, SizesOf<std::int64_t*> sizes, ArraysOf<void**> arrays,
             EncodingResults encoding) {
  give_sizes(with_format(matrix, csr), sizes);
  give_csr(*matrix, arrays, encoding);
}

void get_batch_csr(cudssMatrix_t matrix, std::int64_t* count, SizesOf<void**> sizes,
                   ArraysOf<void***> arrays, EncodingResults encoding) {
  give_sizes(with_format(matrix, csr | batch), count, sizes);
  give_csr(*matrix, arrays, encoding);
}

}  // namespace corbel::cudss

using namespace corbel::cudss;

std::vector<const void*> cudssMatrix::pointers(const void* array, cudaStream_t stream) const {
  std::vector<const void*> result(sizes.size(), array);
  if (is(batch) && array != nullptr) {
    copy_bytes(result.data(), array, result.size() * sizeof(void*), stream);
  }
  for (const void* member : result) wait_if_pinned(member, stream);
  return result;
}

void cudssMatrix::require_usable(int dense_or_csr, const char* role) const {
  if (!is(dense_or_csr)) unsupported(role, " must be ", dense_or_csr == csr ? "CSR" : "dense");
  if (encoding.layout != CUDSS_LAYOUT_COL_MAJOR) unsupported(role, " must be column-major");
}

cudssStatus_t cudssMatrixCreateDn(cudssMatrix_t* matrix, int64_t rows, int64_t columns,
                                  int64_t stride, const void* values, cudaDataType_t value_type,
                                  cudssLayout_t layout) {
  return guard(__func__, [&] {
    create_single(matrix, dense, {rows, columns, stride}, {.values = values},
                  {.value_type = value_type, .layout = layout});
  });
}

cudssStatus_t cudssMatrixCreateBatchDn(cudssMatrix_t* matrix, int64_t count, const void* rows,
                                       const void* columns, const void* strides,
                                       CorbelCudssPointers values, cudaDataType_t index_type,
                                       cudaDataType_t value_type, cudssLayout_t layout) {
  return guard(__func__, [&] {
    create_batch(matrix, dense, count, {rows, columns, strides}, {.values = values},
                 {.offset_type = index_type,
                  .index_type = index_type,
                  .value_type = value_type,
                  .layout = layout});
  });
}

cudssStatus_t cudssMatrixDestroy(cudssMatrix_t matrix) {
  return guard(__func__, [&] { destroy(matrix); });
}

cudssStatus_t cudssMatrixGetDn(cudssMatrix_t matrix, int64_t* rows, int64_t* columns,
                               int64_t* stride, void** values, cudaDataType_t* value_type,
                               cudssLayout_t* layout) {
  return guard(__func__, [&] {
    give_sizes(with_format(matrix, dense), {rows, columns, stride});
    give_back(values, matrix->arrays.values);
    give(value_type, matrix->encoding.value_type);
    give(layout, matrix->encoding.layout);
  });
}

cudssStatus_t cudssMatrixGetBatchDn(cudssMatrix_t matrix, int64_t* count, void** rows,
                                    void** columns, void** strides, void*** values,
                                    cudaDataType_t* index_type, cudaDataType_t* value_type,
                                    cudssLayout_t* layout) {
  return guard(__func__, [&] {
    give_sizes(with_format(matrix, dense | batch), count, {rows, columns, strides});
    give_back(values, matrix->arrays.values);
    give(index_type, matrix->encoding.index_type);
    give(value_type, matrix->encoding.value_type);
    give(layout, matrix->encoding.layout);
  });
}

cudssStatus_t cudssMatrixSetValues(cudssMatrix_t matrix, const void* values) {
  return guard(__func__, [&] { with_format(matrix, 0, batch).arrays.values = values; });
}

cudssStatus_t cudssMatrixSetBatchValues(cudssMatrix_t matrix, CorbelCudssPointers values) {
  return guard(__func__, [&] { with_format(matrix, batch, batch).arrays.values = values; });
}

cudssStatus_t cudssMatrixSetCsrPointers(cudssMatrix_t matrix, const void* offsets, const void* ends,
                                        const void* indices, const void* values) {
  return guard(__func__, [&] {
    set_csr(with_format(matrix, csr), {offsets, ends, indices, values});
  });
}

cudssStatus_t cudssMatrixSetBatchCsrPointers(cudssMatrix_t matrix, CorbelCudssPointers offsets,
                                             CorbelCudssPointers ends, CorbelCudssPointers indices,
                                             CorbelCudssPointers values) {
  return guard(__func__, [&] {
    set_csr(with_format(matrix, csr | batch), {offsets, ends, indices, values});
  });
}

cudssStatus_t cudssMatrixGetFormat(cudssMatrix_t matrix, int* format) {
  return guard(__func__,
               [&] { required(format, "the address for the format") = live(matrix).format; });
}

cudssStatus_t cudssMatrixSetDistributionRow1d(cudssMatrix_t matrix, int64_t first, int64_t last) {
  return guard(__func__, [&] {
    with_format(matrix, 0, batch);
    if (first < 0 || last < -1 || last > matrix->sizes[0].rows) {
      invalid("rows ", first, " to ", last, " are not among the matrix's ", matrix->sizes[0].rows);
    }
    matrix->format |= CUDSS_MFORMAT_DISTRIBUTED;
    matrix->first_row = first;
    matrix->last_row = last;
  });
}

cudssStatus_t cudssMatrixGetDistributionRow1d(cudssMatrix_t matrix, int64_t* first, int64_t* last) {
  return guard(__func__, [&] {
    const bool is_distributed = with_format(matrix, 0, batch).is(CUDSS_MFORMAT_DISTRIBUTED);
    give(first, matrix->first_row);
    give(last, is_distributed ? matrix->last_row : matrix->sizes[0].rows - 1);
  });
}
