// One level of a factorization with delayed pivots. A front's leader sizes it, has it assembled,
// and then takes panel after panel, with its team updating the trailing matrix in between.
#include "numeric/cuda/delayed/jobs.cuh"
#include "numeric/cuda/delayed/panel.cuh"
#include "numeric/cuda/resident_grid.cuh"

namespace corbel::cuda::delayed {
namespace {

template <class T>
struct BlockMemory {
  TeamMemory<T> team;
  PanelNotes<T> notes;
  PanelRecord record;
  unsigned record_number;
  Index ticket;
  bool overflow;
};

template <class T>
class Leader {
 public:
  CORBEL_DEVICE Leader(const Arguments<T>& arguments, BlockMemory<T>& memory, Index number)
      : arguments_(arguments),
        memory_(memory),
        front_(memory.team.front),
        planned_(memory.team.planned),
        number_(number),
        team_(arguments, memory.team) {}

  CORBEL_DEVICE void run() {
    if (thread_index() == 0) allocate_front();
    __syncthreads();
    if (!memory_.overflow) {
      assemble();
      factor();
    }
    team_.dismiss();
  }

 private:
  [[nodiscard]] CORBEL_DEVICE Index child(Index c) const {
    return arguments_.children[planned_.first_child + c];
  }

  CORBEL_DEVICE void note_overflow(bool overflow) const {
    memory_.overflow = overflow;
    if (overflow)
      atomicMax(&arguments_.demand->overflow, static_cast<unsigned>(arguments_.level) + 1);
  }

  CORBEL_DEVICE void allocate_front() const {
    Index candidates = planned_.pivots;
    for (Index c = 0; c < planned_.children; ++c) {
      candidates += arguments_.fronts[child(c)].candidates - arguments_.fronts[child(c)].eliminated;
    }
    const Index rows = candidates + planned_.updates;
    const Index stride = front_stride(rows);
    const Offset size = front_size(rows);
    const auto before = static_cast<Offset>(
        atomicAdd(&arguments_.counters->workspace, static_cast<unsigned long long>(size)));
    const Offset demand = before + size + static_cast<Offset>(arguments_.counters[-1].workspace);
    atomicMax(&arguments_.demand->workspace, static_cast<unsigned long long>(demand));
    note_overflow(demand > arguments_.workspace_capacity);
    if (memory_.overflow) return;

    T* matrix =
        arguments_.workspace +
        (arguments_.level % 2 == 0 ? before : arguments_.workspace_capacity - before - size);
    const Offset panel_size = Offset{stride} * min(rows, panel_width);
    T* left = matrix + Offset{stride} * rows;
    T* in_hand = left + 2 * panel_size;
    auto* positions = reinterpret_cast<Index*>(in_hand + 2 * Offset{stride});
    front_ = {matrix, left, left + panel_size, in_hand, {positions, positions + stride},
              stride, rows, candidates,        0};
    arguments_.fronts[number_] = front_;
  }

  CORBEL_DEVICE void assemble() {
    const auto strips = [](Index columns) { return (columns + strip_width - 1) / strip_width; };
    team_.run({Job::Kind::clear, none, 0, 0, 0}, strips(front_.rows));
    const Index own = planned_.pivots;
    const auto shifted = [&](Index i) { return i < own ? i : i + front_.candidates - own; };
    for (Index i = thread_index(); i < own + planned_.updates; i += tile_threads) {
      front_.positions[0][shifted(i)] = front_.positions[1][shifted(i)] =
          i < own ? planned_.first_pivot + i
                  : arguments_.update_positions[planned_.first_update + i - own];
    }
    for (Offset e = planned_.first_entry + thread_index(); e < planned_.end_entry;
         e += tile_threads) {
      const FrontEntry entry = arguments_.entries[e];
      front_(shifted(entry.row), shifted(entry.column)) = arguments_.values[e];
    }
    Index first_delayed = own;
    for (Index c = 0; c < planned_.children; ++c) {
      const Front<T>& from = arguments_.fronts[child(c)];
      const Index delayed = from.candidates - from.eliminated;
      for (Index i = thread_index(); i < 2 * delayed; i += tile_threads) {
        front_.positions[i % 2][first_delayed + i / 2] =
            from.positions[i % 2][from.eliminated + i / 2];
      }
      team_.run({Job::Kind::add_child, child(c), first_delayed, 0, 0},
                strips(from.rows - from.eliminated));
      first_delayed += delayed;
    }
  }

  CORBEL_DEVICE void factor() {
    const bool is_last_chance = planned_.is_root && !arguments_.delays_past_border;
    PanelFactorizer<T> panels(front_, arguments_.rule, is_last_chance, memory_.notes,
                              arguments_.output.tally);
    do {
      const Index first = panels.eliminated();
      const int width = panels.fill_panel();
      // Even a front that eliminates nothing needs one panel, to pass its children's sums on.
      if (width == 0 && first > 0) break;
      if (!store_panel(first, width)) return;
      if (width > 0 && first + width < front_.rows) {
        const TrailingTiles<T> tiles(first + width, front_.rows);
        team_.run({Job::Kind::update, none, 0, first + width, width}, tiles.down * tiles.across);
      }
    } while (!panels.is_done());
    finish(panels.eliminated());
  }

  CORBEL_DEVICE void finish(Index eliminated) const {
    if (thread_index() == 0) arguments_.fronts[number_].eliminated = eliminated;
    const Index* columns = front_.positions[1];
    for (Index i = eliminated + thread_index(); i < front_.candidates; i += tile_threads) {
      if (columns[i] >= planned_.first_pivot) atomicAdd(&arguments_.output.tally->delayed, 1U);
    }
    if (!planned_.is_root) return;
    const Index postponed = front_.candidates - eliminated;
    const bool overflow = postponed > arguments_.postponed_capacity;
    if (thread_index() == 0 && postponed > 0) {
      arguments_.demand->postponed = postponed;
      note_overflow(overflow);
    }
    if (overflow) return;
    const Index q = postponed + planned_.updates;
    for (Index j = warp_index(); j < q; j += warp_count()) {
      for (Index i = j + lane_index(); i < q; i += warp_size) {
        T* lower = arguments_.border_block + schedule::triangle_column(q, j) + i;
        *lower = front_(eliminated + i, eliminated + j);
        if (arguments_.rule.is_lu())
          lower[schedule::triangle_size(q)] = front_(eliminated + j, eliminated + i);
      }
    }
  }

  CORBEL_DEVICE void allocate_panel(Index rows, int width) const {
    Demand& demand = *arguments_.demand;
    const auto take = [](unsigned long long& counter, Offset size) {
      return static_cast<Offset>(atomicAdd(&counter, static_cast<unsigned long long>(size)));
    };
    const Offset entries = Offset{rows} * width;
    const Offset positions = Offset{rows} * arguments_.rule.sides();
    memory_.record = {take(demand.factors, entries), take(demand.positions, positions), number_,
                      width, rows};
    memory_.record_number = atomicAdd(&demand.panels, 1U);
    arguments_.panels[memory_.record_number] = memory_.record;
    note_overflow(memory_.record.factors + entries > arguments_.output.side_size ||
                  memory_.record.positions + positions > arguments_.position_capacity);
  }

  /// Stores the panel that starts at row `first` with the order that its rows have now.
  [[nodiscard]] CORBEL_DEVICE bool store_panel(Index first, int width) const {
    const Index rows = front_.rows - first;
    if (thread_index() == 0) allocate_panel(rows, width);
    __syncthreads();
    if (memory_.overflow) return false;
    const FactorOutput<T>& output = arguments_.output;
    for (int side = 0; side < arguments_.rule.sides(); ++side) {
      unsigned largest = 0;
      const T* panel = (side == 0 ? front_.left : front_.right) + first;
      T* stored = output.side(side) + memory_.record.factors;
      const Index* positions = front_.positions[side] + first;
      Index* stored_positions =
          arguments_.positions + memory_.record.positions + Offset{side} * rows;
      for_each_row(
          0, rows, [&](Index i) { return positions[i]; },
          [&](Index i, Index position) { stored_positions[i] = position; });
      const Index below = rows - width;
      const Index stride = front_.stride;
      for_each_row(
          0, below * width,
          [&](Index e) { return panel[Offset{e / below} * stride + width + e % below]; },
          [&](Index e, T value) {
            stored[e + (e / below + 1) * width] = value;
            largest = max(largest, size_key(value));
          });
      tally_growth<T>(output.tally, side, largest);
      if (warp_index() == warp_count() - 1 - side) invert_block(side, panel, width, stored, rows);
    }
    if (warp_index() == 0) report_pivots(first, width);
    __syncthreads();
    return true;
  }

  /// Substitutes the columns of the identity, one a lane, through the panel's diagonal block.
  CORBEL_DEVICE void invert_block(int side, const T* block, int width, T* stored,
                                  Index stride) const {
    const PanelNotes<T>& notes = memory_.notes;
    const int j = lane_index();
    if (j >= width) return;
    T* column = memory_.team.tiles.left + side * panel_width * panel_width + j;
    for (int i = 0; i < width; ++i) {
      const int partner = notes.partner[i];
      const auto remainder = [&](int row) {
        T sum = T(row == j ? 1 : 0);
#pragma unroll 4
        for (int k = 0; k < min(i, partner); ++k) {
          sum = multiply_add(-block[Offset{k} * front_.stride + row], column[k * panel_width], sum);
        }
        return sum;
      };
      T value = notes.own[side][i] * remainder(i);
      if (partner != i) value += notes.other[i] * remainder(partner);
      stored[Offset{j} * stride + i] = column[i * panel_width] = value;
    }
  }

  /// By one warp.
  CORBEL_DEVICE void report_pivots(Index first, int width) const {
    const PanelNotes<T>& notes = memory_.notes;
    const FactorOutput<T>& output = arguments_.output;
    const int k = lane_index();
    const bool holds = k < width && !notes.null[k];
    if (k < width) output.pivots[front_.positions[0][first + k]] = notes.pivots[k];
    if (k < width && !holds) atomicAdd(&output.tally->null, 1U);
    const T pivot = holds ? notes.pivots[k] : T(0);
    tally_pivots(output.tally, output.signs + 2 * Offset{memory_.record_number}, holds, pivot,
                 holds && notes.negative[k]);
    tally_growth<T>(output.tally, arguments_.rule.sides() - 1,
                    holds ? size_key(pivot * notes.own[0][k]) : 0);
  }

  const Arguments<T>& arguments_;
  BlockMemory<T>& memory_;
  Front<T>& front_;
  const PlannedFront& planned_;
  Index number_;
  Teammate<T> team_;
};

constexpr int blocks_per_sm = 2;

template <class T>
__global__ void __launch_bounds__(tile_threads, blocks_per_sm)
    run_level(const __grid_constant__ Arguments<T> arguments) {
  BlockMemory<T>& memory = block_memory<BlockMemory<T>>(arguments.spill);
  // Once a level has run out of memory, the ones above it have nothing to build on.
  const unsigned overflow = arguments.demand->overflow;
  if (overflow != 0 && overflow <= static_cast<unsigned>(arguments.level)) return;
  for (;;) {
    __syncthreads();
    if (thread_index() == 0) {
      memory.ticket = static_cast<Index>(atomicAdd(&arguments.counters->ticket, 1U));
      if (memory.ticket < arguments.blocks)
        memory.team.planned = arguments.planned[arguments.tickets[memory.ticket]];
    }
    __syncthreads();
    if (memory.ticket >= arguments.blocks) return;
    const Index front = arguments.tickets[memory.ticket];
    memory.ticket < arguments.leaders ? Leader<T>(arguments, memory, front).run()
                                      : Teammate<T>(arguments, memory.team).help(front);
  }
}

}  // namespace

template <class T>
void launch_level(Context& context, Arguments<T> arguments, Buffer<std::byte>& spill) {
  const Grid grid = resident_grid<BlockMemory<T>>(context, arguments.blocks, tile_threads,
                                                  blocks_per_sm, spill, arguments.spill);
  check(launch(run_level<T>, grid, context.stream(), arguments), "factoring with delayed pivots");
}

#define CORBEL_INSTANTIATE(T) \
  template void launch_level(Context&, Arguments<OnDevice<T>>, Buffer<std::byte>&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda::delayed
