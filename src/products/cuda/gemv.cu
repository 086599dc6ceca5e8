// GEMV. Threads read A in runs of 16 bytes, several at a time. Where rows are too few to occupy a
// card, the columns are cut into parts, which a second launch adds. The order of every sum follows
// from A's shape and layout, and not from its alignment or the card.
#include <algorithm>
#include <bit>

#include "products/cuda/vectors.cuh"

namespace corbel::products::gpu {
namespace {

constexpr int threads = 256;
/// Runs that a thread has in flight.
constexpr int batch = 4;
/// With half as many threads, those loads already saturate the largest card's memory.
constexpr Offset ample_threads = Offset{1} << 18;
/// The runs that a thread should read before it is worth sharing them with another.
constexpr int least_runs = 2 * batch;

template <class V>
constexpr int run_of = 16 / sizeof(V);

struct Plan {
  /// Threads that read neighbouring runs: of one row if rows have no gaps, or else of one column.
  int lanes;
  Offset row_blocks;
  Offset parts;
  Offset part_columns;
};

int power_of_two_for(Offset count, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp<Offset>(count, 1, most))));
}

Plan plan_for(const StridedView<const void>& a, ScalarType type) {
  const int run = 16 / type.bytes();
  Plan plan{};
  Offset columns_at_once = 0;
  if (a.column_stride == 1) {
    plan.lanes = power_of_two_for(a.columns / run / batch, warp_size);
    plan.row_blocks = pieces(a.rows, threads / plan.lanes);
    columns_at_once = plan.lanes * run;
  } else {
    const int slices = power_of_two_for(a.columns / (4 * least_runs), threads / warp_size);
    plan.lanes = power_of_two_for(pieces(a.rows, run), threads / slices);
    plan.row_blocks = pieces(a.rows, plan.lanes * run);
    columns_at_once = threads / plan.lanes;
  }
  const Offset wanted = std::max<Offset>(ample_threads / (plan.row_blocks * threads), 1);
  plan.part_columns = round_up(std::max(pieces(a.columns, wanted), columns_at_once * least_runs),
                               columns_at_once * batch);
  plan.parts = std::max<Offset>(pieces(a.columns, plan.part_columns), 1);
  return plan;
}

template <class V>
struct Arguments {
  StridedView<const V> a;
  Vectors<V> vectors;
  Plan plan;
  V* part_sums;  ///< those of one row are together
  bool aligned;

  [[nodiscard]] CORBEL_DEVICE Offset part() const {
    return blockIdx.x / static_cast<unsigned>(plan.row_blocks);
  }
  [[nodiscard]] CORBEL_DEVICE Offset row_block() const {
    return blockIdx.x - part() * plan.row_blocks;
  }
  [[nodiscard]] CORBEL_DEVICE Offset begin() const { return part() * plan.part_columns; }
  [[nodiscard]] CORBEL_DEVICE Offset end() const {
    return min(begin() + plan.part_columns, a.columns);
  }

  CORBEL_DEVICE void deliver(Offset row, V sum) const {
    if (plan.parts == 1) {
      vectors.write(row, 0, sum);
    } else {
      part_sums[row * plan.parts + part()] = sum;
    }
  }
};

/// The first `count` of a run's numbers, which are `stride` apart, and zeros for the rest.
template <class V>
CORBEL_DEVICE Run<V, run_of<V>> gather_run(const V* first, Offset stride, Offset count) {
  Run<V, run_of<V>> values;
#pragma unroll
  for (int e = 0; e < run_of<V>; ++e) values.at[e] = e < count ? first[e * stride] : V(0);
  return values;
}

/// Rows have no gaps: `lanes` threads sum a part of one row.
template <class V>
__global__ void __launch_bounds__(threads) gemv_by_rows(const __grid_constant__ Arguments<V> g) {
  constexpr int run = run_of<V>;
  const int lanes = g.plan.lanes;
  const int step = lanes * run;
  const Offset row = g.row_block() * (threads / lanes) + thread_index() / lanes;
  const Offset end = row < g.a.rows ? g.end() : 0;
  const StridedView<const V>& x = g.vectors.x;
  V sums[batch] = {};
#pragma unroll 1
  for (Offset j = g.begin() + thread_index() % lanes * run; j < end; j += batch * step) {
    const V* entries = g.a.data + row * g.a.row_stride + j;
    Run<V, run> a[batch];
    Run<V, run> b[batch];
    if (g.aligned && j + (batch - 1) * step + run <= end) {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        a[k] = load_run<run>(entries + k * step);
        b[k] = load_run<run>(x.data + j + k * step);
      }
    } else {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        a[k] = gather_run(entries + k * step, 1, end - j - k * step);
        b[k] = gather_run(x.data + (j + k * step) * x.row_stride, x.row_stride, end - j - k * step);
      }
    }
#pragma unroll
    for (int e = 0; e < batch * run; ++e) {
      const int k = e / run;
      sums[k] = multiply_add(g.vectors.entry(a[k].at[e % run]), b[k].at[e % run], sums[k]);
    }
  }
  const V sum = sum_over_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]), lanes);
  if (row < g.a.rows && thread_index() % lanes == 0) g.deliver(row, sum);
}

/// Columns have no gaps: a thread sums a run of rows over its slice of a part's columns, and the
/// block adds the slices.
template <class V>
__global__ void __launch_bounds__(threads) gemv_by_columns(const __grid_constant__ Arguments<V> g) {
  constexpr int run = run_of<V>;
  const int lanes = g.plan.lanes;
  const int slices = threads / lanes;
  const int slice = thread_index() / lanes;
  const Offset row = (g.row_block() * lanes + thread_index() % lanes) * run;
  const Offset rows = g.a.rows - row;
  const Offset end = rows > 0 ? g.end() : 0;
  const Offset jump = slices * g.a.column_stride;
  Run<V, run> sums = {};
#pragma unroll 1
  for (Offset j = g.begin() + slice; j < end; j += batch * slices) {
    const V* entries = g.a.data + row + j * g.a.column_stride;
    Run<V, run> a[batch];
    V x[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const Offset column = j + k * slices;
      x[k] = column < end ? g.vectors.x.data[column * g.vectors.x.row_stride] : V(0);
    }
    if (g.aligned && rows >= run && j + (batch - 1) * slices < end) {
#pragma unroll
      for (int k = 0; k < batch; ++k) a[k] = load_run<run>(entries + k * jump);
    } else {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        a[k] = gather_run(entries + k * jump, 1, j + k * slices < end ? rows : 0);
      }
    }
#pragma unroll
    for (int e = 0; e < batch * run; ++e) {
      V& sum = sums.at[e % run];
      sum = multiply_add(g.vectors.entry(a[e / run].at[e % run]), x[e / run], sum);
    }
  }
  auto* shared = shared_memory<Run<V, run>>();
  for (int half = slices / 2; half > 0; half /= 2) {
    if (slice >= half && slice < 2 * half) shared[thread_index()] = sums;
    __syncthreads();
    if (slice >= half) continue;
    const Run<V, run> other = shared[thread_index() + half * lanes];
#pragma unroll
    for (int e = 0; e < run; ++e) sums.at[e] += other.at[e];
  }
#pragma unroll
  for (int e = 0; e < run; ++e) {
    if (slice == 0 && e < rows) g.deliver(row + e, sums.at[e]);
  }
}

/// `lanes` threads add the parts of one row.
template <class V>
__global__ void __launch_bounds__(threads) add_row_parts(const __grid_constant__ Arguments<V> g) {
  const int lanes = g.plan.lanes;
  const Offset row = thread_in_grid() / lanes;
  const Offset parts = row < g.a.rows ? g.plan.parts : 0;
  V sum = V(0);
#pragma unroll 4
  for (Offset part = thread_index() % lanes; part < parts; part += lanes) {
    sum += g.part_sums[row * parts + part];
  }
  sum = sum_over_lanes(sum, lanes);
  if (parts > 0 && thread_index() % lanes == 0) g.vectors.write(row, 0, sum);
}

bool is_aligned(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer) % 16 == 0; }

template <class T>
cudaError_t launch_column(const StridedView<const void>& a, const VectorTask& task, Offset column,
                          void* workspace, cudaStream_t stream) {
  using V = OnDevice<T>;
  const bool by_rows = a.column_stride == 1;
  Arguments<V> g{typed<const V>(a), vectors_of<T>(task, column, 1), plan_for(a, task.type),
                 static_cast<V*>(workspace), false};
  g.aligned =
      is_aligned(a.data) && (by_rows ? (a.rows == 1 || a.row_stride % run_of<V> == 0) &&
                                           is_aligned(g.vectors.x.data) && task.x.row_stride == 1
                                     : a.column_stride % run_of<V> == 0);
  const cudaError_t status = launch_blocks(by_rows ? gemv_by_rows<V> : gemv_by_columns<V>,
                                           g.plan.row_blocks * g.plan.parts, threads,
                                           by_rows ? 0 : threads * 16, stream, g);
  if (status != cudaSuccess || g.plan.parts == 1) return status;
  g.plan.lanes = power_of_two_for(g.plan.parts / 2, warp_size);
  return launch_blocks(add_row_parts<V>, pieces(a.rows * g.plan.lanes, threads), threads, 0, stream,
                       g);
}

}  // namespace

Offset gemv_workspace(const StridedView<const void>& a, ScalarType type) {
  const Offset parts = plan_for(a, type).parts;
  return parts == 1 ? 0 : parts * a.rows * type.bytes();
}

cudaError_t launch_gemv(const StridedView<const void>& a, const VectorTask& task, void* workspace,
                        cudaStream_t stream) {
  const auto launch_one =
      with_scalar(task.type, []<class T>(T /*type*/) { return &launch_column<T>; });
  cudaError_t status = cudaSuccess;
  for (Offset column = 0; column < task.y.columns && status == cudaSuccess; ++column) {
    status = launch_one(a, task, column, workspace, stream);
  }
  return status;
}

}  // namespace corbel::products::gpu
