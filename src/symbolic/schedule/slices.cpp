#include "symbolic/schedule/slices.hpp"

#include <algorithm>
#include <utility>

#include "symbolic/schedule/descriptors.hpp"
#include "symbolic/schedule/sweep.hpp"

namespace corbel::schedule {
namespace {

constexpr Offset index_bytes = sizeof(Index);
/// Positions, and the ends and slots of the inboxes.
constexpr Offset sweep_bytes_per_row = 3 * index_bytes;
/// For the alignment of a slice's arrays, and the few entries that each has whatever its size.
constexpr Offset spare_bytes = 512;

/// A slice that is this full may end early, at a higher front. Then it has fewer roots, whose
/// update blocks must wait, and fewer small subtrees start the next.
constexpr double full_enough = 0.6;

Offset aligned(Offset bytes) { return round_up(bytes, region_alignment); }

/// Adds up the sizes of a slice that grows a piece at a time.
class Meter {
 public:
  Meter(const Structure& structure, std::span<const Index> depth, int scalar_bytes)
      : structure_(structure),
        depth_(depth),
        scalar_bytes_(scalar_bytes),
        sides_(sides_of(structure)),
        level_sizes_(depth.empty() ? 0 : *std::ranges::max_element(depth) + 3, 0) {}

  void clear() {
    for (const Index level : used_levels_) level_sizes_[level] = 0;
    used_levels_.clear();
    totals_ = {};
  }

  /// Adds the slice's last piece.
  void add(const Slice& slice) {
    const Index f = slice.end_front - 1;
    const Piece piece(structure_, slice, f);
    const Panel panel = place_panel(piece.pivots, piece.updates, scalar_bytes_, totals_.side);
    const Offset blocks = panel.row_blocks();
    totals_.side = panel.end();
    totals_.rows += panel.rows();
    totals_.leaving_rows += piece.updates;
    totals_.sweep_tasks += std::max<Offset>(1, blocks + panel.pivot_blocks());

    const Offset entries =
        structure_.entry_starts[piece.entry_end] - structure_.entry_starts[piece.first_position];
    const Offset tasks = std::max<Offset>(1, sides_ * triangle_size(panel.row_blocks()));
    const Offset counters = 4 + sides_ * blocks;  // with one for its level, and a launch's ticket
    totals_.program += Offset{sizeof(FrontDescriptor)} + tasks * Offset{sizeof(Task)} +
                       entries * (Offset{sizeof(FrontEntry)} + scalar_bytes_) +
                       blocks * Offset{sizeof(Offset)} + (piece.updates + counters) * index_bytes;

    if (piece.skipped > 0) return add_child(panel.rows(), blocks, true);
    for (const Index child : structure_.children(f)) {
      const Index updates = structure_.updates(child);
      add_child(updates, blocks, child < slice.first_front);
      if (child >= slice.first_front) keep_inside(updates, depth_[child]);
    }
  }

  [[nodiscard]] SliceSizes sizes() const {
    // The sweeps sum the rows that leave in one more front.
    const Offset sweep_tasks = totals_.sweep_tasks + totals_.leaving_rows / block_size + 1;
    return {.side = round_up<Offset>(totals_.side, block_size) * scalar_bytes_,
            .tables = aligned((totals_.rows + totals_.leaving_rows) * sweep_bytes_per_row +
                              sweep_tasks * Offset{sizeof(SweepTask)} + spare_bytes),
            .program = aligned(totals_.program + spare_bytes),
            .arena = aligned(totals_.arena * scalar_bytes_),
            .vectors = aligned(totals_.rows * most_sweep_vectors * scalar_bytes_ + spare_bytes)};
  }

  /// The smallest `slice_bytes` that admits the slice. Two programs are on the device at a time,
  /// and the vectors may take all the space of the update blocks.
  [[nodiscard]] Offset load() const {
    const SliceSizes now = sizes();
    return std::max({now.image(sides_), 2 * now.program, now.arena, now.vectors / 2});
  }

 private:
  void add_child(Index updates, Offset parent_blocks, bool is_outside) {
    totals_.program += Offset{sizeof(ChildLink)} + (parent_blocks + 1) * index_bytes;
    if (is_outside)
      totals_.program += Offset{sizeof(FrontDescriptor)} + (updates + 1) * index_bytes;
  }

  /// As place_update_blocks, where two levels are alive at a time.
  void keep_inside(Index updates, Index level) {
    totals_.leaving_rows -= updates;
    if (level_sizes_[level] == 0) used_levels_.push_back(level);
    level_sizes_[level] += sides_ * triangle_size(updates);
    totals_.arena =
        std::max(totals_.arena,
                 level_sizes_[level] + std::max(level_sizes_[level - 1], level_sizes_[level + 1]));
  }

  struct Totals {
    Offset side = 0;   ///< scalars
    Offset arena = 0;  ///< likewise
    Offset rows = 0;
    Offset leaving_rows = 0;
    Offset sweep_tasks = 0;
    Offset program = 0;  ///< bytes
  };

  const Structure& structure_;
  std::span<const Index> depth_;
  int scalar_bytes_;
  int sides_;
  std::vector<Offset> level_sizes_;
  std::vector<Index> used_levels_;
  Totals totals_;
};

class Cutter {
 public:
  Cutter(const Structure& structure, std::span<const Index> depth, int scalar_bytes, Offset bytes)
      : structure_(structure),
        depth_(depth),
        bytes_(bytes),
        meter_(structure, depth, scalar_bytes) {}

  /// The slice that starts with front f's pivots from `position` on.
  Slice next(Index f, Index position) {
    Slice slice{f, f + 1, position, structure_.pivot_starts[f + 1]};
    if (fits_alone(slice)) return extended(slice);
    const Index end = slice.end_position;
    slice.end_position = std::min(position + block_size, end);
    for (Slice wider = slice; wider.end_position + block_size < end; slice = wider) {
      wider.end_position += block_size;
      if (!fits_alone(wider)) break;
    }
    fits_alone(slice);
    return slice;
  }

 private:
  /// Also fills in its sizes.
  bool fits_alone(Slice& slice) {
    meter_.clear();
    meter_.add(slice);
    slice.sizes = meter_.sizes();
    return meter_.load() <= bytes_;
  }

  /// The meter holds `slice`.
  Slice extended(Slice slice) {
    Slice best = slice;
    bool best_is_full = false;
    for (Offset load = meter_.load(); load <= bytes_; load = meter_.load()) {
      slice.sizes = meter_.sizes();
      if (slice.end_front == structure_.fronts()) return slice;
      if (!best_is_full || depth_[slice.end_front - 1] <= depth_[best.end_front - 1]) {
        best = slice;
        best_is_full = static_cast<double>(load) >= full_enough * static_cast<double>(bytes_);
      }
      slice.end_position = structure_.pivot_starts[++slice.end_front];
      meter_.add(slice);
    }
    return best;
  }

  const Structure& structure_;
  std::span<const Index> depth_;
  Offset bytes_;
  Meter meter_;
};

}  // namespace

Piece::Piece(const Structure& structure, const Slice& slice, Index f)
    : first_position(std::max(slice.first_position, structure.pivot_starts[f])),
      skipped(first_position - structure.pivot_starts[f]),
      pivots(std::min(slice.end_position, structure.pivot_starts[f + 1]) - first_position),
      deferred(structure.pivots(f) - skipped - pivots),
      updates(deferred + structure.updates(f)),
      entry_end(structure.entry_end(f) - deferred),
      is_root(structure.parent[f] == none || structure.parent[f] >= slice.end_front) {}

std::vector<Slice> cut_into_slices(const Structure& structure, std::span<const Index> depth,
                                   int scalar_bytes, Offset slice_bytes) {
  Cutter cutter(structure, depth, scalar_bytes, slice_bytes);
  std::vector<Slice> slices;
  for (Index f = 0, position = 0; f < structure.fronts();) {
    const Slice& slice = slices.emplace_back(cutter.next(f, position));
    position = slice.end_position;
    if (position == structure.pivot_starts[slice.end_front]) f = slice.end_front;
  }
  return slices;
}

}  // namespace corbel::schedule
