// One panel of a dense LU, by tournament pivoting (Grigori, Demmel and Xiang). Each block picks the
// best rows of its share by partial pivoting, and the winners meet in the next launch. So no block
// waits for another, and a column costs one barrier of a block, not one of the card.
#include <algorithm>

#include "products/cuda/device.cuh"

namespace corbel::products::gpu {
namespace {

/// A thread keeps a row in registers, and a block has registers for this many rows of doubles.
constexpr int most_entrants = 512;
constexpr int threads = 256;

template <class T>
using PanelRow = Run<T, panel_width>;

/// What the last round leaves for the exchange and the elimination.
template <class T>
struct Outcome {
  /// Row s of U, moved left to start at its diagonal, which is inverted.
  PanelRow<T> upper[panel_width];
  Index winners[panel_width];
  /// The row from the panel's top that takes each winner's old place, or `none`.
  Index displaced[panel_width];
};

template <class T>
struct Panel {
  T* factors;
  Offset stride;
  Index* order;
  Index n;
  Index first;
  Outcome<T>* outcome;

  // Of one round. Entrants are rows or `none`; null stands for the rows from `first` on.
  const Index* entrants = nullptr;
  Index count = 0;
  Index* winners = nullptr;

  [[nodiscard]] CORBEL_DEVICE int width() const { return min(n - first, panel_width); }
  [[nodiscard]] CORBEL_DEVICE T* row(Index i) const { return factors + i * stride + first; }
};

template <class T>
struct RoundMemory {
  static constexpr int most_warps = most_entrants / warp_size;
  /// Each warp's best row. Steps take turns at two sets, so one barrier a step is enough.
  PanelRow<T> rows[2][most_warps];
  unsigned keys[2][most_warps];
  Index winners[panel_width];
};

/// Orders live rows by their leading bits, and then by their threads. The top bit marks them live.
CORBEL_DEVICE unsigned key_of(unsigned leading_bits) {
  constexpr unsigned thread_bits = most_entrants - 1;
  return 1U << 31 | (leading_bits & ~thread_bits) | (thread_bits - threadIdx.x);
}
CORBEL_DEVICE unsigned key_of(float x) { return key_of(__float_as_uint(x)); }
CORBEL_DEVICE unsigned key_of(double x) { return key_of(static_cast<unsigned>(__double2hiint(x))); }

/// A zero pivot eliminates nothing. The solve then divides by it, and its result is refused.
template <class T>
CORBEL_DEVICE T inverse_or_zero(T pivot) {
  return pivot == 0 ? 0 : 1 / pivot;
}

/// One warp pairs the top rows that lost with the places that winners leave below the top.
template <class T>
CORBEL_DEVICE void plan_exchange(const Panel<T>& panel, const Index* winners) {
  unsigned staying = 0;
  int earlier_outsiders = 0;
  for (int s = 0; s < panel.width(); ++s) {
    const Index place = winners[s] - panel.first;
    if (place < panel_width) {
      staying |= 1U << place;
    } else if (s < lane_index()) {
      ++earlier_outsiders;
    }
  }
  if (lane_index() >= panel.width()) return;
  unsigned losers = ~staying;
  for (int k = 0; k < earlier_outsiders; ++k) losers &= losers - 1;
  const Index winner = winners[lane_index()];
  panel.outcome->winners[lane_index()] = winner;
  panel.outcome->displaced[lane_index()] =
      winner - panel.first < panel_width ? none : panel.first + __ffs(losers) - 1;
}

template <class T>
__global__ void __launch_bounds__(most_entrants) play_round(const Panel<T> panel) {
  auto& memory = *shared_memory<RoundMemory<T>>();
  const bool is_final = gridDim.x == 1;
  const Offset entrant = thread_in_grid();
  Index row = none;
  if (entrant < panel.count) {
    row = panel.entrants != nullptr ? panel.entrants[entrant]
                                    : panel.first + static_cast<Index>(entrant);
  }
  // Each step moves the row left by one, so that the loop need not be unrolled to index registers.
  PanelRow<T> mine = {};
  if (row != none) mine = load_run<panel_width>(panel.row(row));
  if (thread_index() < panel_width) memory.winners[thread_index()] = none;
#pragma unroll 1
  for (int step = 0; step < panel.width(); ++step) {
    const int set = step % 2;
    const unsigned key = row != none ? key_of(mine.at[0]) : 0;
    const unsigned best_of_warp = max_over_warp(key);
    if (key == best_of_warp && key != 0) memory.rows[set][warp_index()] = mine;
    if (lane_index() == 0) memory.keys[set][warp_index()] = best_of_warp;
    __syncthreads();
    const unsigned best =
        max_over_warp(lane_index() < warp_count() ? memory.keys[set][lane_index()] : 0);
    if (best == 0) break;
    const PanelRow<T>& pivot = memory.rows[set][~best % most_entrants / warp_size];
    const T inverse = inverse_or_zero(pivot.at[0]);
    if (key == best) {
      memory.winners[step] = row;
      row = none;
    }
    if (is_final && thread_index() < panel_width) {
      panel.outcome->upper[step].at[thread_index()] =
          thread_index() == 0 ? inverse : pivot.at[thread_index()];
    }
    const T multiplier = mine.at[0] * inverse;
#pragma unroll
    for (int j = 1; j < panel_width; ++j)
      mine.at[j - 1] = std::fma(-multiplier, pivot.at[j], mine.at[j]);
  }
  __syncthreads();
  if (warp_index() != 0) return;
  if (is_final) {
    plan_exchange(panel, memory.winners);
  } else {
    panel.winners[blockIdx.x * panel_width + lane_index()] = memory.winners[lane_index()];
  }
}

/// The block moves the rows of up to 32 columns. A lane whose column is null only keeps it company.
template <class T, class Entry>
CORBEL_DEVICE void exchange_entries(const Panel<T>& panel, Entry* column, Offset stride) {
  constexpr int steps = panel_width * warp_size / threads;
  Index winner[steps];
  Index displaced[steps];
  Entry rising[steps] = {};
  Entry sinking[steps] = {};
#pragma unroll
  for (int k = 0; k < steps; ++k) {
    const int s = warp_index() * steps + k;
    const bool real = column != nullptr && s < panel.width();
    winner[k] = real ? panel.outcome->winners[s] : none;
    displaced[k] = real ? panel.outcome->displaced[s] : none;
    if (winner[k] != none) rising[k] = column[winner[k] * stride];
    if (displaced[k] != none) sinking[k] = column[displaced[k] * stride];
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < steps; ++k) {
    if (winner[k] != none) column[(panel.first + warp_index() * steps + k) * stride] = rising[k];
    if (displaced[k] != none) column[winner[k] * stride] = sinking[k];
  }
}

/// The last block exchanges the order of the rows, and each other one 32 columns.
template <class T>
__global__ void __launch_bounds__(threads) exchange_rows(const Panel<T> panel) {
  if (blockIdx.x + 1 == gridDim.x) {
    exchange_entries(panel, lane_index() == 0 ? panel.order : nullptr, 1);
  } else {
    const Offset j = Offset{blockIdx.x} * warp_size + lane_index();
    exchange_entries(panel, j < panel.n ? panel.factors + j : nullptr, panel.stride);
  }
}

/// A thread repeats on one row the steps of the last round, and keeps the multipliers.
template <class T>
__global__ void __launch_bounds__(threads) eliminate(const Panel<T> panel) {
  auto* upper = shared_memory<PanelRow<T>>();
  for (int s = warp_index(); s < panel.width(); s += warp_count()) {
    upper[s].at[lane_index()] = panel.outcome->upper[s].at[lane_index()];
  }
  __syncthreads();
  const Offset place = thread_in_grid();
  if (place >= panel.n - panel.first) return;
  T* row = panel.row(panel.first + static_cast<Index>(place));
  PanelRow<T> mine = load_run<panel_width>(row);
#pragma unroll
  for (int s = 0; s < panel_width; ++s) {
    if (s >= place) break;
    mine.at[s] *= upper[s].at[0];
#pragma unroll
    for (int j = s + 1; j < panel_width; ++j) {
      mine.at[j] = std::fma(-mine.at[s], upper[s].at[j - s], mine.at[j]);
    }
  }
  store_run(row, mine);
}

Offset winners_of(Offset entrants) { return pieces(entrants, most_entrants) * panel_width; }

template <class T>
cudaError_t launch_as(const Lu& lu, Index first, void* workspace, cudaStream_t stream) {
  const auto n = static_cast<Index>(lu.factors.rows);
  Panel<T> panel{static_cast<T*>(lu.factors.data),   lu.factors.row_stride, lu.order, n, first,
                 static_cast<Outcome<T>*>(workspace)};
  panel.count = n - first;
  panel.winners = reinterpret_cast<Index*>(panel.outcome + 1);
  cudaError_t status = cudaSuccess;
  const auto run = [&](void (*kernel)(Panel<T>), Offset blocks, Offset count, std::size_t bytes) {
    if (status != cudaSuccess) return;
    status = launch_blocks(kernel, blocks, static_cast<int>(count), bytes, stream, panel);
  };
  while (panel.count > most_entrants) {
    run(play_round<T>, pieces(panel.count, most_entrants), most_entrants, sizeof(RoundMemory<T>));
    panel.entrants = panel.winners;
    panel.count = static_cast<Index>(winners_of(panel.count));
    panel.winners += panel.count;
  }
  run(play_round<T>, 1, round_up(panel.count, warp_size), sizeof(RoundMemory<T>));
  run(exchange_rows<T>, pieces(n, warp_size) + 1, threads, 0);
  run(eliminate<T>, pieces(n - first, threads), threads, panel_width * sizeof(PanelRow<T>));
  return status;
}

}  // namespace

Offset panel_workspace(const Lu& lu) {
  // Each round has at most half the winners of the one before it.
  return sizeof(Outcome<double>) + 2 * winners_of(lu.factors.rows) * sizeof(Index);
}

cudaError_t launch_panel(const Lu& lu, Index first, void* workspace, cudaStream_t stream) {
  return (lu.factors.type == Element::f64 ? launch_as<double>
                                          : launch_as<float>)(lu, first, workspace, stream);
}

}  // namespace corbel::products::gpu
