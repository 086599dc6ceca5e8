// SpMV and SpMM, on the shares of rows that the solver's residual uses.
#include <algorithm>

#include "kernels/spmv.cuh"
#include "products/cuda/vectors.cuh"

namespace corbel::products::gpu {
namespace {

template <class V>
struct Arguments {
  CsrRows rows;
  const V* values;
  Vectors<V> vectors;
  SparseWorkspace workspace;
  unsigned groups;  ///< of columns
};

#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int threads_per_sm = 2048;
#else
constexpr int threads_per_sm = 1024;
#endif

/// The product is bound by the loads in flight, so an SM takes as many threads as their sums allow.
template <class V, int Width>
constexpr int blocks_per_sm = (Width * sizeof(V) <= 8    ? threads_per_sm
                               : Width * sizeof(V) <= 32 ? 1024
                                                         : 512) /
                              spmv_threads;

/// Neighbouring blocks take the same rows for different groups of `Width` columns, so that A comes
/// from the cache for all but the first. A lane's few terms are summed in V, and a row's in double.
template <class V, int Width>
__global__ void __launch_bounds__(spmv_threads, blocks_per_sm<V, Width>)
    spmm(const __grid_constant__ Arguments<V> a) {
  constexpr int count = Width * parts_of<V>;
  const StridedView<const V>& x = a.vectors.x;
  const unsigned group = Width == 1 ? 0 : blockIdx.x % a.groups;
  const int first = static_cast<int>(group) * Width;
  const int width = Width == 1 ? 1 : static_cast<int>(x.columns) - first;
  const Offset earlier_segments = Offset{group} * a.rows.split_segments;
  const SplitSums split{a.workspace.sums + earlier_segments * count,
                        a.workspace.arrivals + earlier_segments};
  with_share(a.rows, Width == 1 ? blockIdx.x : blockIdx.x / a.groups, [&](const RowShare& share) {
    V terms[Width] = {};
    for_each_entry(a.rows, a.values, share, [&](Offset k, Index column, V value) {
      const V* row = x.data + column * x.row_stride + first * x.column_stride;
#pragma unroll
      for (int j = 0; j < Width; ++j) {
        // Padding must not multiply x, which may be infinite.
        const V factor = k != none && j < width ? row[j * x.column_stride] : V(0);
        terms[j] = multiply_add(conjugate_if(a.vectors.entries == Entries::conjugated, value),
                                factor, terms[j]);
      }
    });
    double sums[count];
#pragma unroll
    for (int j = 0; j < Width; ++j) {
      sums[j * parts_of<V>] = real_part(terms[j]);
      if constexpr (has_imaginary_part<V>) sums[2 * j + 1] = terms[j].im;
    }
    if (!add_across_row(sums, share, split)) return;
#pragma unroll
    for (int j = 0; j < Width; ++j) {
      if (j < width)
        a.vectors.write(share.row, first + j, V(join_parts<V>(sums + j * parts_of<V>)));
    }
  });
}

template <class T>
cudaError_t launch_columns(const CsrRows& rows, const void* values, const VectorTask& task,
                           SparseWorkspace workspace, cudaStream_t stream) {
  using V = OnDevice<T>;
  constexpr Offset most = Offset{spmm_width} * spmm_groups;
  cudaError_t status = cudaSuccess;
  for (Offset first = 0; first < task.y.columns && status == cudaSuccess; first += most) {
    const Offset count = std::min(most, task.y.columns - first);
    const Offset groups = pieces(count, spmm_width);
    status = launch_blocks(count == 1 ? spmm<V, 1> : spmm<V, spmm_width>,
                           rows.single_pass_blocks() * groups, spmv_threads, 0, stream,
                           {rows, static_cast<const V*>(values), vectors_of<T>(task, first, count),
                            workspace, static_cast<unsigned>(groups)});
  }
  return status;
}

struct Gathering {
  const unsigned* from;
  const Offset* sources;
  unsigned* to;
  Offset words;
  int word_bits;  ///< a number is two to this power of words
};

__global__ void __launch_bounds__(spmv_threads) gather(const Gathering g) {
  const Offset word = thread_in_grid();
  if (word >= g.words) return;
  const Offset k = word >> g.word_bits;
  g.to[word] = g.from[word + (g.sources[k] - k) * (1 << g.word_bits)];
}

}  // namespace

cudaError_t launch_spmm(const CsrRows& rows, const void* values, const VectorTask& task,
                        SparseWorkspace workspace, cudaStream_t stream) {
  return with_scalar(task.type, [&]<class T>(T /*type*/) {
    return launch_columns<T>(rows, values, task, workspace, stream);
  });
}

cudaError_t launch_gather(ScalarType type, const void* from, const Offset* sources, Offset count,
                          void* to, cudaStream_t stream) {
  const int word_bits = (type.is_double ? 1 : 0) + (type.is_complex ? 1 : 0);
  const Offset words = count << word_bits;
  return launch_blocks(
      gather, pieces(words, spmv_threads), spmv_threads, 0, stream,
      {static_cast<const unsigned*>(from), sources, static_cast<unsigned*>(to), words, word_bits});
}

}  // namespace corbel::products::gpu
