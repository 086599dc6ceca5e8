#include "numeric/cuda/vector.hpp"

#include <algorithm>

#include "numeric/cuda/elementwise.cuh"

namespace corbel::cuda {
namespace {

/// Elements for one thread of a reduction: all their loads are in flight at once.
constexpr int reduction_batch = 8;
constexpr int reduction_tile = reduction_batch * elementwise_threads;
/// Partial sums of one dot product, at most. The host adds them up.
constexpr unsigned most_partial_sums = 512;

template <class V>
struct NormArguments {
  const V* x;
  Offset rows;
  Offset stride;
  unsigned columns;
  const int* exponents;
  int sign;
  VectorNorms* norms;
};

/// A block takes one tile of one column. Neighbors take the same rows, and so share the exponents.
template <class V>
__global__ void __launch_bounds__(elementwise_threads) column_norms(const NormArguments<V> a) {
  const unsigned column = blockIdx.x % a.columns;
  const Offset first = Offset{blockIdx.x / a.columns} * reduction_tile + threadIdx.x;
  OrderedBits maxima[2] = {};
#pragma unroll
  for (int k = 0; k < reduction_batch; ++k) {
    const Offset i = min(first + k * elementwise_threads, a.rows - 1);
    const double size = modulus(Wide<V>(a.x[column * a.stride + i]));
    raise_to(maxima[0], size);
    raise_to(maxima[1], times_power_of_two(size, a.sign * a.exponents[i]));
  }
  publish_maxima(maxima, 2, a.norms + column);
}

template <class V>
struct DotArguments {
  const V* basis;
  Offset rows;
  Offset stride;
  unsigned columns;
  const V* w;
  const int* exponents;
  double* partial_sums;  ///< the parts of one for each block
};

/// A block sums its share of one column's products.
template <class V>
__global__ void __launch_bounds__(elementwise_threads) partial_dots(const DotArguments<V> a) {
  constexpr int parts = parts_of<V>;
  const V* v = a.basis + blockIdx.x % a.columns * a.stride;
  const Offset step = Offset{gridDim.x / a.columns} * elementwise_threads;
  double sum[parts] = {};
  for (Offset i = Offset{blockIdx.x / a.columns} * elementwise_threads + threadIdx.x; i < a.rows;
       i += step) {
    add_product(conjugate_if(true, times_power_of_two(v[i], a.exponents[i])),
                times_power_of_two(a.w[i], a.exponents[i]), sum);
  }
  add_across_lanes(sum, 32);
  double* of_warps = shared_memory<double>();
  if (threadIdx.x % 32 == 0) {
    for (int p = 0; p < parts; ++p) of_warps[threadIdx.x / 32 * parts + p] = sum[p];
  }
  __syncthreads();
  if (threadIdx.x >= parts) return;
  double total = 0;
  for (int warp = 0; warp < elementwise_threads / 32; ++warp) {
    total += of_warps[warp * parts + threadIdx.x];
  }
  a.partial_sums[Offset{blockIdx.x} * parts + threadIdx.x] = total;
}

template <class V>
struct CombineArguments {
  const V* basis;
  Offset rows;
  Offset stride;
  Offset columns;
  const Wide<V>* coefficients;
  double beta;
  V* y;
};

/// A thread computes one element.
template <class V>
__global__ void combine(const CombineArguments<V> a) {
  const Offset i = global_thread();
  if (i >= a.rows) return;
  Wide<V> sum = a.beta != 0 ? Wide<V>(a.y[i]) * a.beta : Wide<V>(0);
  for (Offset k = 0; k < a.columns; ++k) {
    sum = multiply_add(Wide<V>(a.basis[k * a.stride + i]), a.coefficients[k], sum);
  }
  a.y[i] = V(sum);
}

}  // namespace

template <class T>
void find_norms(Context& context, DenseView<const T> x, const int* exponents, int sign,
                VectorNorms* norms) {
  const auto columns = static_cast<unsigned>(x.columns);
  const Grid grid{blocks_for(x.rows, reduction_tile) * columns, elementwise_threads,
                  maxima_bytes(2, elementwise_threads)};
  check(launch(column_norms<OnDevice<T>>, grid, context.stream(),
               {on_device(x.data), x.rows, x.stride, columns, exponents, sign, norms}),
        "taking norms");
}

template <class T>
std::vector<DoubleOf<T>> find_scaled_dots(Context& context, Scratch& scratch,
                                          DenseView<const T> basis, const T* w,
                                          const int* exponents) {
  const auto columns = static_cast<unsigned>(basis.columns);
  const unsigned blocks =
      std::min(blocks_for(basis.rows, reduction_tile), most_partial_sums) * columns;
  auto* on_card = scratch.borrow<DoubleOf<T>>(blocks);
  const Grid grid{blocks, elementwise_threads, sizeof(DoubleOf<T>) * elementwise_threads / 32};
  check(launch(partial_dots<OnDevice<T>>, grid, context.stream(),
               {on_device(basis.data), basis.rows, basis.stride, columns, on_device(w), exponents,
                reinterpret_cast<double*>(on_card)}),
        "taking dot products");
  std::vector<DoubleOf<T>> partial_sums(blocks);
  context.download(partial_sums.data(), on_card, blocks * sizeof(DoubleOf<T>));
  std::vector<DoubleOf<T>> dots(columns);
  for (unsigned block = 0; block < blocks; ++block) dots[block % columns] += partial_sums[block];
  return dots;
}

template <class T>
void combine_columns(Context& context, Scratch& scratch, DenseView<const T> basis,
                     std::span<const DoubleOf<T>> coefficients, double beta, T* y) {
  auto* on_card = scratch.borrow<DoubleOf<T>>(basis.columns);
  context.upload(on_card, coefficients.data(), basis.columns * sizeof(DoubleOf<T>));
  launch_elementwise(context, combine<OnDevice<T>>, basis.rows,
                     {on_device(basis.data), basis.rows, basis.stride, basis.columns,
                      on_device(on_card), beta, on_device(y)},
                     "combining vectors");
}

#define CORBEL_INSTANTIATE(T)                                                                \
  template void find_norms(Context&, DenseView<const T>, const int*, int, VectorNorms*);     \
  template std::vector<DoubleOf<T>> find_scaled_dots(Context&, Scratch&, DenseView<const T>, \
                                                     const T*, const int*);                  \
  template void combine_columns(Context&, Scratch&, DenseView<const T>,                      \
                                std::span<const DoubleOf<T>>, double, T*);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
