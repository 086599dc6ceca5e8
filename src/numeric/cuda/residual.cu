#include "numeric/cuda/residual.hpp"

#include <algorithm>
#include <limits>

#include "numeric/cuda/elementwise.cuh"
#include "numeric/cuda/relative_error.cuh"

namespace corbel::cuda {
namespace {

/// Vectors for each thread when there are several: as many as leave the registers for a good
/// occupancy. The blocks that take the same rows of other vectors are neighbors, so the cache
/// serves all but the first of them.
template <class V>
constexpr int group_width = has_imaginary_part<V> ? 2 : 4;
template <class V>
constexpr int launch_width = group_width<V>* DeviceRows::arrival_sets;

constexpr Offset doubles_per_norm = sizeof(VectorNorms) / sizeof(double);

/// The sums along a row: for each vector the parts of A x and then |A| |x|; last, the row's 1-norm,
/// plain and scaled.
template <class V, int Width>
struct RowSums {
  static constexpr int per_vector = parts_of<V> + 1;
  static constexpr int count = Width * per_vector + 2;

  CORBEL_DEVICE double* product(int k) { return all + k * per_vector; }
  CORBEL_DEVICE double& absolute_product(int k) { return product(k)[parts_of<V>]; }
  CORBEL_DEVICE double& norm() { return all[count - 2]; }
  CORBEL_DEVICE double& scaled_norm() { return all[count - 1]; }

  double all[count] = {};
};

template <class V>
struct Columns {
  V* data;
  Offset stride;

  CORBEL_DEVICE V& at(Index i, int k) const { return data[k * stride + i]; }
};

template <class V>
struct ResidualArguments {
  CsrRows rows;
  const V* values;
  bool conjugate;
  const int* row_exponents;
  const int* column_exponents;
  int count;
  Columns<const V> b;
  Columns<const V> x;
  Columns<V> r;
  const VectorNorms* norms;  ///< of x
  double* measures;
  SplitSums split;
};

/// A block takes its share of the rows for `Width` vectors, and raises their measures once.
template <class V, int Width>
__global__ void __launch_bounds__(spmv_threads) residual(const ResidualArguments<V> a) {
  using Sums = RowSums<V, Width>;
  const unsigned groups = Width == 1 ? 1 : (a.count + Width - 1) / Width;
  const auto group = static_cast<int>(blockIdx.x % groups);
  const int first = group * Width;
  const int width = Width == 1 ? 1 : min(Width, a.count - first);
  // A short group repeats its last vector, so that the loops have no branches.
  const auto vector = [&](int k) { return first + min(k, width - 1); };
  const Offset set = Offset{group} * a.rows.split_segments;
  const SplitSums split{a.split.sums + set * Sums::count, a.split.arrivals + set};

  OrderedBits maxima[Width * measure_count] = {};
  for_each_share(a.rows, blockIdx.x / groups, [&](const RowShare& share) {
    const int row_exponent = a.row_exponents[share.row];
    V b[Width];
#pragma unroll
    for (int k = 0; k < Width; ++k) b[k] = a.b.at(share.row, vector(k));

    Sums sums;
    for_each_entry(a.rows, a.values, share, [&](Offset /*k*/, Index column, V entry) {
      const Wide<V> value = conjugate_if(a.conjugate, Wide<V>(entry));
      const double size = modulus(value);
      sums.norm() += size;
      sums.scaled_norm() += times_power_of_two(size, row_exponent + a.column_exponents[column]);
#pragma unroll
      for (int k = 0; k < Width; ++k) {
        const Wide<V> x(a.x.at(column, vector(k)));
        add_product(value, x, sums.product(k));
        sums.absolute_product(k) += size * modulus(x);
      }
    });
    if (!add_across_row(sums.all, share, split)) return;

#pragma unroll
    for (int k = 0; k < Width; ++k) {
      if (k >= width) break;
      const Wide<V> r = Wide<V>(b[k]) - join_parts<V>(sums.product(k));
      a.r.at(share.row, first + k) = V(r);
      const VectorNorms x = a.norms[first + k];
      const double r_size = has_finite_parts(V(r)) ? modulus(r) : HUGE_VAL;
      const double b_size = modulus(Wide<V>(b[k]));
      const double r_scaled = times_power_of_two(r_size, row_exponent);
      const double b_scaled = times_power_of_two(b_size, row_exponent);
      OrderedBits* largest = maxima + k * measure_count;
      raise_to(largest[backward_error], relative(r_size, sums.norm(), x.plain, b_size));
      raise_to(largest[scaled_error], relative(r_scaled, sums.scaled_norm(), x.scaled, b_scaled));
      raise_to(largest[componentwise], relative(r_size, sums.absolute_product(k), 1, b_size));
      raise_to(largest[scaled_r], r_scaled);
      raise_to(largest[scaled_b], b_scaled);
    }
  });
  publish_maxima(maxima, width * measure_count, a.measures + first * measure_count);
}

template <class V, int Width>
void launch_residual(Context& context, const ResidualArguments<V>& arguments) {
  const Grid grid{arguments.rows.blocks * blocks_for(arguments.count, Width), spmv_threads,
                  maxima_bytes(Width * measure_count, spmv_threads)};
  check(launch(residual<V, Width>, grid, context.stream(), arguments), "computing the residual");
}

Residual to_residual(const double* measures, VectorNorms x) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto number = [](double size) { return std::isnan(size) ? infinity : size; };
  const auto error = [&](Measure measure) {
    return std::isfinite(x.plain) ? number(measures[measure]) : infinity;
  };
  return {error(backward_error),      error(scaled_error),        error(componentwise),
          number(measures[scaled_r]), number(measures[scaled_b]), number(x.scaled)};
}

}  // namespace

template <class T>
void multiply_vector(Context& context, Scratch& scratch, const Operand<T>& a, const T* x, T* y) {
  using V = OnDevice<T>;
  const CsrRows& rows = a.rows;
  const SplitSums split{scratch.borrow<double>(Offset{rows.split_segments} * parts_of<V>),
                        a.arrivals};
  check(launch(spmv<V>, {rows.blocks, spmv_threads}, context.stream(),
               {rows, on_device(a.values), a.conjugate, split, on_device(x), on_device(y)}),
        "multiplying by the matrix");
}

template <class T>
DeviceResiduals enqueue_residuals(Context& context, Scratch& scratch, const Operand<T>& a,
                                  const int* row_exponents, const int* column_exponents,
                                  DenseView<const T> b, DenseView<const T> x, DenseView<T> r) {
  using V = OnDevice<T>;
  const CsrRows& rows = a.rows;
  // The norms of x and then the measures, so that one fill and one download serve both.
  const Offset norms_size = b.columns * doubles_per_norm;
  const Offset size = norms_size + b.columns * measure_count;
  const Offset split_size =
      Offset{rows.split_segments} * DeviceRows::arrival_sets * RowSums<V, group_width<V>>::count;
  const auto [results, split_sums] = scratch.borrow<double, double>(size, split_size);
  auto* norms = reinterpret_cast<VectorNorms*>(results);
  context.fill(results, 0, size * sizeof(double));

  for (Offset first = 0; first < b.columns; first += launch_width<V>) {
    const auto count = static_cast<int>(std::min<Offset>(launch_width<V>, b.columns - first));
    const T* some_x = x.data + first * x.stride;
    find_norms<T>(context, {some_x, x.rows, count, x.stride}, column_exponents, -1, norms + first);
    const auto launch_kernel =
        count == 1 ? launch_residual<V, 1> : launch_residual<V, group_width<V>>;
    launch_kernel(context, {rows,
                            on_device(a.values),
                            a.conjugate,
                            row_exponents,
                            column_exponents,
                            count,
                            {on_device(b.data + first * b.stride), b.stride},
                            {on_device(some_x), x.stride},
                            {on_device(r.data + first * r.stride), r.stride},
                            norms + first,
                            results + norms_size + first * measure_count,
                            {split_sums, a.arrivals}});
  }
  return {norms, results + norms_size};
}

template <class T>
std::vector<Residual> find_residuals(Context& context, Scratch& scratch, const Operand<T>& a,
                                     const int* row_exponents, const int* column_exponents,
                                     DenseView<const T> b, DenseView<const T> x, DenseView<T> r) {
  const DeviceResiduals found =
      enqueue_residuals(context, scratch, a, row_exponents, column_exponents, b, x, r);
  const Offset norms_size = b.columns * doubles_per_norm;
  std::vector<double> host(norms_size + b.columns * measure_count);
  context.download(host.data(), found.norms, host.size() * sizeof(double));
  std::vector<Residual> residuals(b.columns);
  for (Offset k = 0; k < b.columns; ++k) {
    residuals[k] =
        to_residual(&host[norms_size + k * measure_count], {host[2 * k], host[2 * k + 1]});
  }
  return residuals;
}

#define CORBEL_INSTANTIATE(T)                                                                      \
  template void multiply_vector(Context&, Scratch&, const Operand<T>&, const T*, T*);              \
  template DeviceResiduals enqueue_residuals(Context&, Scratch&, const Operand<T>&, const int*,    \
                                             const int*, DenseView<const T>, DenseView<const T>,   \
                                             DenseView<T>);                                        \
  template std::vector<Residual> find_residuals(Context&, Scratch&, const Operand<T>&, const int*, \
                                                const int*, DenseView<const T>,                    \
                                                DenseView<const T>, DenseView<T>);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
