// A block moves consecutive rows of all the vectors, a thread to a row on the caller's side.
// Several vectors pass through a tile of shared memory, so that on the interleaved side too
// neighboring threads touch neighboring addresses.
#include "numeric/cuda/permute.hpp"

#include "numeric/cuda/elementwise.cuh"
#include "numeric/cuda/factors.hpp"

namespace corbel::cuda {
namespace {

/// The most for which the widest tile fits the shared memory that a kernel gets without asking.
constexpr int tile_rows = 128;
static_assert(tile_rows * ((sweep_width | 1) * sizeof(Complex<double>) + sizeof(Index)) <=
              default_shared_bytes);
/// Loads that a thread has in flight.
constexpr int batch = 4;

template <class V, class F>
struct PermuteArguments {
  RowMap map;
  V* columns;
  Offset rows;
  Offset stride;
  int count;
  F* work;
  bool add;
};

/// Rows are an odd number of elements apart, so that a column spreads over the banks.
template <class F>
struct Tile {
  CORBEL_DEVICE explicit Tile(int count)
      : pitch(count | 1),
        values(shared_memory<F>()),
        positions(reinterpret_cast<Index*>(values + tile_rows * pitch)) {}

  CORBEL_DEVICE F& at(int row, int k) const { return values[row * pitch + k]; }

  int pitch;
  F* values;
  Index* positions;
};

template <class F>
Grid grid_for(Offset rows, int count) {
  if (count == 1) return {blocks_for(rows, elementwise_threads), elementwise_threads};
  return {blocks_for(rows, tile_rows), tile_rows,
          tile_rows * ((count | 1) * sizeof(F) + sizeof(Index))};
}

/// Calls `move(element of the tile, its place in the work)` on the block's rows, in the work's
/// order.
template <class F, class Move>
CORBEL_DEVICE void for_each_interleaved(const Tile<F>& tile, Offset rows, int count, Move&& move) {
  const auto size = static_cast<int>(min(Offset{tile_rows}, rows - Offset{blockIdx.x} * tile_rows));
  const int rows_at_once = tile_rows / count;
  const int k = static_cast<int>(threadIdx.x) % count;
  const int first = static_cast<int>(threadIdx.x) / count;
  if (first >= rows_at_once) return;
#pragma unroll batch
  for (int row = first; row < size; row += rows_at_once) {
    move(tile.at(row, k), Offset{tile.positions[row]} * count + k);
  }
}

template <class V, class F>
CORBEL_DEVICE int normalizing_exponent(const PermuteArguments<V, F>& a, int k) {
  if constexpr (sizeof(V) == sizeof(F)) {
    return 0;
  } else {
    const double norm = a.map.norms[k].scaled;
    return norm > 0 && has_finite_parts(norm) ? std::ilogb(norm) : 0;
  }
}

template <class V, class F>
__global__ void interleave(const PermuteArguments<const V, F> a) {
  const Offset i = min(global_thread(), a.rows - 1);
  const bool has_row = i == global_thread();
  const Index position = a.map.positions[i];
  const int exponent = a.map.exponents[i];
  const auto scaled = [&](int k) {
    const V value = a.columns[k * a.stride + i];
    return F(times_power_of_two(value, exponent - normalizing_exponent(a, k)));
  };
  if (a.count == 1) {
    const F value = scaled(0);
    if (has_row) a.work[position] = value;
    return;
  }
  const Tile<F> tile(a.count);
#pragma unroll batch
  for (int k = 0; k < a.count; ++k) tile.at(threadIdx.x, k) = scaled(k);
  tile.positions[threadIdx.x] = position;
  __syncthreads();
  for_each_interleaved(tile, a.rows, a.count,
                       [&](F value, Offset place) { a.work[place] = value; });
}

template <class V, class F>
__global__ void separate(const PermuteArguments<V, const F> a) {
  const Offset i = min(global_thread(), a.rows - 1);
  const bool has_row = i == global_thread();
  const Index position = a.map.positions[i];
  const int exponent = a.map.exponents[i];
  const auto store = [&](int k, F value) {
    V& x = a.columns[k * a.stride + i];
    const Wide<V> scaled = times_power_of_two(value, exponent + normalizing_exponent(a, k));
    x = V(a.add ? Wide<V>(x) + scaled : scaled);
  };
  if (a.count == 1) {
    if (has_row) store(0, a.work[position]);
    return;
  }
  const Tile<F> tile(a.count);
  tile.positions[threadIdx.x] = position;
  __syncthreads();
  for_each_interleaved(tile, a.rows, a.count,
                       [&](F& value, Offset place) { value = a.work[place]; });
  __syncthreads();
  if (!has_row) return;
#pragma unroll batch
  for (int k = 0; k < a.count; ++k) store(k, tile.at(threadIdx.x, k));
}

}  // namespace

template <class T, class F>
void permute_in(Context& context, const RowMap& map, DenseView<const T> b, F* work) {
  const auto count = static_cast<int>(b.columns);
  check(launch(interleave<OnDevice<T>, OnDevice<F>>, grid_for<F>(b.rows, count), context.stream(),
               {map, on_device(b.data), b.rows, b.stride, count, on_device(work), false}),
        "permuting the right-hand sides");
}

template <class T, class F>
void permute_out(Context& context, const RowMap& map, const F* work, DenseView<T> x, bool add) {
  const auto count = static_cast<int>(x.columns);
  check(launch(separate<OnDevice<T>, OnDevice<F>>, grid_for<F>(x.rows, count), context.stream(),
               {map, on_device(x.data), x.rows, x.stride, count, on_device(work), add}),
        "permuting the solutions");
}

#define CORBEL_INSTANTIATE(T, F)                                             \
  template void permute_in(Context&, const RowMap&, DenseView<const T>, F*); \
  template void permute_out(Context&, const RowMap&, const F*, DenseView<T>, bool);
CORBEL_FOR_EACH_PRECISION(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
