// The device queue's work on single entries. No block waits for another.
#include "dense/cuda/device_queue.hpp"
#include "dense/cuda/strided.cuh"
#include "kernels/launch.cuh"
#include "kernels/warp.cuh"

namespace corbel::cyclic {
namespace {

using cuda::OnDevice;
using cuda::thread_count;
using cuda::thread_index;
using cuda::warp_size;

/// Most kernels give a block a square tile, and a warp some of its columns. The lanes run down a
/// column of the result. In a transposition the warps read neighbouring entries, and share sectors.
constexpr int tile = warp_size;
constexpr int threads = 256;

template <class Body>
CORBEL_DEVICE void for_each_in_tile(Index rows, Index columns, Body&& body) {
  const unsigned tiles_down = (rows - 1) / tile + 1;
  const Offset i = Offset{blockIdx.x % tiles_down} * tile + cuda::lane_index();
  const Offset first = Offset{blockIdx.x / tiles_down} * tile;
  if (i >= rows) return;
  for (Offset j = first + cuda::warp_index(); j < first + tile && j < columns;
       j += cuda::warp_count()) {
    body(static_cast<Index>(i), static_cast<Index>(j));
  }
}

cuda::Grid tiles_of(Index rows, Index columns) {
  const Offset tiles = ((Offset{rows} + tile - 1) / tile) * ((Offset{columns} + tile - 1) / tile);
  return {static_cast<unsigned>(tiles), threads};
}

template <class T>
OnDevice<T> device_scalar(Number x) {
  if constexpr (is_complex<T>) {
    return {static_cast<RealOf<T>>(x.real()), static_cast<RealOf<T>>(x.imag())};
  } else {
    return as_scalar<T>(x);
  }
}

/// B = alpha A factors + beta B, entry by entry. Without A, B = alpha.
template <class T>
struct Addition {
  Strided<T> a{};
  Strided<T> factors{};
  Strided<T> b{};
  T alpha{};
  T beta{};
  bool conjugates = false;
  bool uses_alpha = false;
  bool uses_beta = false;
  Axis rows{};
  Axis columns{};
  Diagonals where{};
  Index local_rows = 0;
  Index local_columns = 0;
};

template <class T>
__global__ void add_entries(Addition<T> job) {
  const bool masked = !job.where.is_all();
  for_each_in_tile(job.local_rows, job.local_columns, [&](Index i, Index j) {
    if (masked && !job.where.contains(job.rows.global(i), job.columns.global(j))) return;
    T x = job.alpha;
    if (job.a.data != nullptr) x = cuda::conjugate_if(job.conjugates, job.a(i, j));
    if (job.uses_alpha) x = x * job.alpha;
    if (job.factors.data != nullptr) x = x * job.factors(i, j);
    job.b(i, j) = job.uses_beta ? cuda::multiply_add(job.beta, job.b(i, j), x) : x;
  });
}

template <class T>
void launch_addition(Addition<OnDevice<T>> job, const Matrix& b, Diagonals where,
                     cudaStream_t stream) {
  job.b = strided<T>(b.local);
  job.rows = b.rows;
  job.columns = b.columns;
  job.where = where;
  job.local_rows = b.local.rows;
  job.local_columns = b.local.columns;
  cuda::check(
      cuda::launch(add_entries<OnDevice<T>>, tiles_of(b.local.rows, b.local.columns), stream, job),
      "adding blocks");
}

template <class T>
struct Move {
  Strided<T> a;
  Strided<T> b;
  const Index* from_rows;
  const Index* from_columns;
  const Index* to_rows;
  const Index* to_columns;
  Index rows;
  Index columns;
};

template <class T>
__global__ void move_entries(Move<T> job) {
  const auto at = [](const Index* list, Index i) { return list != nullptr ? list[i] : i; };
  for_each_in_tile(job.rows, job.columns, [&](Index i, Index j) {
    job.b(at(job.to_rows, i), at(job.to_columns, j)) =
        job.a(at(job.from_rows, i), at(job.from_columns, j));
  });
}

/// For work that only moves bits: calls `body` with a scalar of the type's size.
template <class Body>
void visit_size(Type type, Body&& body) {
  if (size_of(type) == sizeof(float)) return body(float{});
  if (size_of(type) == sizeof(double)) return body(double{});
  body(std::complex<double>{});
}

template <class R>
struct Maxima {
  const R* a;
  Offset stride;  ///< in reals
  int parts;      ///< reals in an entry
  Axis rows;
  Axis columns;
  Diagonals where;
  Index local_columns;
  Offset pieces;  ///< of each column
  /// The bits of doubles that are not negative, which are ordered as their values are.
  unsigned long long* result;
};

/// Reals in a piece: enough to hide an atomic operation, and few, so that one column fills a card.
constexpr Offset piece_length = 4096;

/// A warp takes a piece of a column. The results start as zeros.
template <class R>
__global__ void find_maxima(Maxima<R> job) {
  const Offset warp = Offset{blockIdx.x} * cuda::warp_count() + cuda::warp_index();
  const Offset j = warp / job.pieces;
  if (j >= job.local_columns) return;
  const Index column = job.columns.global(static_cast<Index>(j));
  const Offset first =
      Offset{job.where.first_row(job.rows, column)} * job.parts + warp % job.pieces * piece_length;
  const Offset end =
      std::min(first + piece_length, Offset{job.where.end_row(job.rows, column)} * job.parts);
  R largest = 0;
#pragma unroll 8
  for (Offset i = first + cuda::lane_index(); i < end; i += warp_size) {
    const R size = std::fabs(job.a[i + j * job.stride]);
    largest = std::fmax(largest, std::isnan(size) ? R(INFINITY) : size);
  }
  for (int distance = 1; distance < warp_size; distance *= 2) {
    largest = std::fmax(largest, cuda::from_lane(largest, cuda::lane_index() ^ distance));
  }
  if (cuda::lane_index() == 0) atomicMax(&job.result[j], __double_as_longlong(largest));
}

/// A run of row exchanges changes its own rows and the pivots' rows. Those are its `2 * count`
/// targets, and `sources` says which row ends up in each.
struct Exchanges {
  const Index* pivots;
  Index* sources;
  Index count;
  Index rows;

  /// Bounded, since no promise covers the pivots of a panel that overflowed.
  [[nodiscard]] CORBEL_DEVICE Index pivot(Index i) const {
    return min(max(pivots[i] - 1, 0), rows - 1);
  }
  [[nodiscard]] CORBEL_DEVICE Index target(Index k) const {
    return k < count ? k : pivot(k - count);
  }
};

/// A thread follows one target back through the exchanges. `none` marks one that needs no move.
__global__ void trace_sources(Exchanges job) {
  const Index k = static_cast<Index>(blockIdx.x) * thread_count() + thread_index();
  if (k >= 2 * job.count) return;
  const Index target = job.target(k);
  Index row = target;
#pragma unroll 8
  for (Index i = job.count - 1; i >= 0; --i) {
    const Index pivot = job.pivot(i);
    row = row == i ? pivot : row == pivot ? i : row;
  }
  job.sources[k] = row == target || (k >= job.count && target < job.count) ? none : row;
}

template <class T>
struct Reordering {
  Exchanges exchanges;
  Strided<T> a;
};

/// A block takes a column: it reads all that moves, and then writes it. A row that is a target
/// twice gets the same value twice.
template <class T>
__global__ void reorder_rows(Reordering<T> job) {
  T* moving = cuda::shared_memory<T>();
  const Exchanges& exchanges = job.exchanges;
  const auto j = static_cast<Index>(blockIdx.x);
  for (Index k = thread_index(); k < 2 * exchanges.count; k += thread_count()) {
    if (exchanges.sources[k] != none) moving[k] = job.a(exchanges.sources[k], j);
  }
  __syncthreads();
  for (Index k = thread_index(); k < 2 * exchanges.count; k += thread_count()) {
    if (exchanges.sources[k] != none) job.a(exchanges.target(k), j) = moving[k];
  }
}

}  // namespace

void DeviceQueue::copy(Block from, Block to) { move(to.rows, to.columns, from, {}, to, {}); }

void DeviceQueue::clear(Block a) {
  if (a.type == Type::index) a.type = Type::real_single;  // the same bits
  fill(0, {a}, {});
}

void DeviceQueue::add(Number alpha, Source a, Number beta, const Matrix& b, Diagonals where) {
  visit(b.type(), [&]<class T>(T) {
    launch_addition<T>({.a = strided<T>(a.block, a.transpose),
                        .alpha = device_scalar<T>(alpha),
                        .beta = device_scalar<T>(beta),
                        .conjugates = a.conjugate,
                        .uses_alpha = alpha != 1.0,
                        .uses_beta = beta != 0.0},
                       b, where, stream());
  });
}

void DeviceQueue::fill(Number value, const Matrix& a, Diagonals where) {
  visit(a.type(), [&]<class T>(T) {
    launch_addition<T>({.alpha = device_scalar<T>(value)}, a, where, stream());
  });
}

void DeviceQueue::scale(Side side, Block d, Block a) {
  d.stride = 0;
  visit(a.type, [&]<class T>(T) {
    launch_addition<T>({.a = strided<T>(a), .factors = strided<T>(d, side == Side::right)}, {a}, {},
                       stream());
  });
}

void DeviceQueue::move(Index rows, Index columns, Block a, Selection from, Block b, Selection to) {
  visit_size(b.type, [&]<class T>(T) {
    const Move<OnDevice<T>> job{strided<T>(a),
                                strided<T>(b),
                                from.rows.as<Index>(),
                                from.columns.as<Index>(),
                                to.rows.as<Index>(),
                                to.columns.as<Index>(),
                                rows,
                                columns};
    cuda::check(cuda::launch(move_entries<OnDevice<T>>, tiles_of(rows, columns), stream(), job),
                "moving entries");
  });
}

void DeviceQueue::column_maxima(const Matrix& a, Diagonals where, Block result) {
  constexpr int warps = threads / warp_size;
  const int parts = is_complex_type(a.type()) ? 2 : 1;
  const Offset pieces = (Offset{a.local.rows} * parts + piece_length - 1) / piece_length;
  const cuda::Grid grid{static_cast<unsigned>((a.local.columns * pieces + warps - 1) / warps),
                        threads};
  clear(result);
  visit(a.type(), [&]<class T>(T) {
    using R = RealOf<T>;
    const Maxima<R> job{a.local.as<R>(),
                        a.local.stride * parts,
                        parts,
                        a.rows,
                        a.columns,
                        where,
                        a.local.columns,
                        pieces,
                        result.as<unsigned long long>()};
    cuda::check(cuda::launch(find_maxima<R>, grid, stream(), job), "measuring columns");
  });
}

void DeviceQueue::exchange_rows(Block pivots, Block a) {
  if (a.empty() || pivots.empty()) return;
  const char* action = "exchanging rows";
  const Exchanges exchanges{pivots.as<Index>(), row_sources_.reserve(2 * widest_device_panel),
                            pivots.rows, a.rows};
  const unsigned targets = 2 * pivots.rows;
  const unsigned team =
      std::min<unsigned>(threads, (targets + warp_size - 1) / warp_size * warp_size);
  cuda::check(cuda::launch(trace_sources, {(targets + team - 1) / team, team}, stream(), exchanges),
              action);
  visit_size(a.type, [&]<class T>(T) {
    const cuda::Grid grid{static_cast<unsigned>(a.columns), team, targets * sizeof(T)};
    cuda::check(cuda::launch(reorder_rows<OnDevice<T>>, grid, stream(), {exchanges, strided<T>(a)}),
                action);
  });
}

}  // namespace corbel::cyclic
