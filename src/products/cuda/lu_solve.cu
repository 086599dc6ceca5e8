// Triangular solves with dense LU factors: a small triangle for many columns, and all of L and U
// for one vector.
#include "kernels/sync.cuh"
#include "products/cuda/device.cuh"

namespace corbel::products::gpu {
namespace {

constexpr int side = panel_width;
constexpr int triangle_warps = widest_triangle / side;
constexpr int sweep_warps = 4;

struct Triangle {
  MatmulInput square;
  MatmulOutput x;
  bool upper;
};

template <class T>
struct TriangleMemory {
  Run<T, side> blocks[triangle_warps][side];  ///< each warp's, by rows, with the diagonal inverted
  T solved[side][warp_size];
};

/// A block solves for 32 columns, a lane for each. Warp w keeps 32 rows of them: it subtracts what
/// each earlier warp has solved, and then takes its turn. U is read backwards, which makes it
/// lower.
template <class T>
__global__ void __launch_bounds__(triangle_warps* warp_size)
    solve_triangle(const __grid_constant__ Triangle g) {
  auto& memory = *shared_memory<TriangleMemory<T>>();
  const auto size = static_cast<int>(g.square.rows);
  const auto place = [&](int i) { return g.upper ? size - 1 - i : i; };
  const int first = warp_index() * side;
  const Offset column = Offset{blockIdx.x} * warp_size + lane_index();
  const auto is_real = [&](int r) { return column < g.x.columns && first + r < size; };
  const auto unknown = [&](int r) -> T& {
    return static_cast<T*>(g.x.data)[place(first + r) * g.x.row_stride + column];
  };
  Run<T, side>* block = memory.blocks[warp_index()];
  const auto load_block = [&](int turn) {
    const int j = turn * side + lane_index();
    T entries[side];
#pragma unroll
    for (int r = 0; r < side; ++r) {
      const int i = first + r;
      const bool stored = i < size && (j < i || (j == i && g.upper));
      entries[r] = stored ? *static_cast<const T*>(address_of(g.square, 0, place(i), place(j)))
                          : T(j == i ? 1 : 0);
    }
    __syncwarp();
#pragma unroll
    for (int r = 0; r < side; ++r) block[r].at[lane_index()] = entries[r];
    T& diagonal = block[lane_index()].at[lane_index()];
    if (turn == warp_index()) diagonal = 1 / diagonal;
    __syncwarp();
  };

  T x[side];
#pragma unroll
  for (int r = 0; r < side; ++r) x[r] = is_real(r) ? unknown(r) : 0;
#pragma unroll 1
  for (int turn = 0; turn < warp_count(); ++turn) {
    if (turn <= warp_index()) load_block(turn);
    if (turn == warp_index()) {
#pragma unroll
      for (int r = 0; r < side; ++r) {
#pragma unroll
        for (int k = 0; k < r; ++k) x[r] = std::fma(-block[r].at[k], x[k], x[r]);
        x[r] *= block[r].at[r];
        memory.solved[r][lane_index()] = x[r];
        if (is_real(r)) unknown(r) = x[r];
      }
    }
    __syncthreads();
    if (turn < warp_index()) {
#pragma unroll 4
      for (int k = 0; k < side; ++k) {
        const T known = memory.solved[k][lane_index()];
#pragma unroll
        for (int r = 0; r < side; ++r) x[r] = std::fma(-block[r].at[k], known, x[r]);
      }
    }
    __syncthreads();
  }
}

template <class T>
cudaError_t launch_triangle_as(const Triangle& triangle, cudaStream_t stream) {
  return launch_blocks(solve_triangle<T>, pieces(triangle.x.columns, warp_size),
                       static_cast<int>(round_up(triangle.square.rows, side)),
                       sizeof(TriangleMemory<T>), stream, triangle);
}

struct SweepCounters {
  unsigned tickets[2];
  unsigned abort;
  unsigned padding;
};

template <class T>
struct Sweep {
  const T* factors;
  Offset stride;
  Index n;
  const T* given;
  T* solution;  ///< unpublished at the start
  SweepCounters* counters;
};

template <class T>
struct SweepMemory {
  T sums[sweep_warps][side];
  unsigned ticket;
};

/// A block takes a ticket for 32 rows, a lane for each. Its warps share the blocks of columns, and
/// wait only for the unknowns of earlier tickets, whose blocks already run.
template <class T, bool Upper>
__global__ void __launch_bounds__(sweep_warps* warp_size) sweep(const Sweep<T> g) {
  auto& memory = *shared_memory<SweepMemory<T>>();
  if (thread_index() == 0) memory.ticket = atomicAdd(&g.counters->tickets[Upper ? 1 : 0], 1U);
  __syncthreads();
  const unsigned ticket = memory.ticket;
  const auto first_of = [](unsigned turn) {
    return static_cast<Index>((Upper ? gridDim.x - 1 - turn : turn) * side);
  };
  const Index first = first_of(ticket);
  const Index i = min(first + lane_index(), g.n - 1);  // lanes beyond the end repeat the last row
  const T* row = g.factors + i * g.stride;
  const Run<T, side> diagonal = load_run<side>(row + first);
  const T inverse = Upper ? 1 / row[i] : 1;
  const T given = g.given[i];

  T sum = 0;
  Patience patience(&g.counters->abort);
#pragma unroll 1
  for (unsigned turn = warp_index(); turn < ticket; turn += sweep_warps) {
    const Index column = first_of(turn);
    const Run<T, side> entries = load_run<side>(row + column);
    T known = 0;
    if (column + lane_index() < g.n) {
      do {
        known = peek(g.solution + column + lane_index());
      } while (is_unpublished(known) &&
               patience.pause(turn + 1 == ticket ? short_pause : long_pause));
    }
#pragma unroll
    for (int k = 0; k < side; ++k) {
      const T factor = from_lane(known, k);
      if (column + k < g.n) sum = std::fma(entries.at[k], factor, sum);
    }
  }
  memory.sums[warp_index()][lane_index()] = sum;
  __syncthreads();
  if (warp_index() != 0) return;

  T value = given;
  for (int warp = 0; warp < sweep_warps; ++warp) value -= memory.sums[warp][lane_index()];
#pragma unroll
  for (int step = 0; step + 1 < side; ++step) {
    const int k = Upper ? side - 1 - step : step;
    const T known = from_lane(value * inverse, k);
    const bool later = Upper ? lane_index() < k : lane_index() > k;
    if (later && first + k < g.n) value = std::fma(-diagonal.at[k], known, value);
  }
  if (first + lane_index() < g.n) publish(g.solution + i, value * inverse);
}

template <class T>
cudaError_t launch_sweeps_as(const Lu& lu, void* x, void* workspace, cudaStream_t stream) {
  const auto n = static_cast<Index>(lu.factors.rows);
  auto* counters = static_cast<SweepCounters*>(workspace);
  T* between = reinterpret_cast<T*>(counters + 1);
  const auto run = [&](void (*kernel)(Sweep<T>), const T* given, T* solution) {
    const cudaError_t status = cudaMemsetAsync(solution, 0xff, n * sizeof(T), stream);
    if (status != cudaSuccess) return status;
    return launch_blocks(kernel, pieces(n, side), sweep_warps * warp_size, sizeof(SweepMemory<T>),
                         stream,
                         {static_cast<const T*>(lu.factors.data), lu.factors.row_stride, n, given,
                          solution, counters});
  };
  cudaError_t status = cudaMemsetAsync(counters, 0, sizeof(SweepCounters), stream);
  if (status == cudaSuccess) status = run(sweep<T, false>, static_cast<T*>(x), between);
  if (status == cudaSuccess) status = run(sweep<T, true>, between, static_cast<T*>(x));
  return status;
}

}  // namespace

cudaError_t launch_triangle(const MatmulInput& square, bool upper, const MatmulOutput& x,
                            cudaStream_t stream) {
  return (x.type == Element::f64 ? launch_triangle_as<double>
                                 : launch_triangle_as<float>)({square, x, upper}, stream);
}

Offset sweep_workspace(const Lu& lu) {
  return sizeof(SweepCounters) + lu.factors.rows * bytes_of(lu.factors.type);
}

cudaError_t launch_sweeps(const Lu& lu, void* x, void* workspace, cudaStream_t stream) {
  return (lu.factors.type == Element::f64 ? launch_sweeps_as<double>
                                          : launch_sweeps_as<float>)(lu, x, workspace, stream);
}

}  // namespace corbel::products::gpu
