#include "numeric/cuda/hybrid/slice_program.hpp"

#include <corbel/error.hpp>

#include <cstddef>
#include <numeric>

namespace corbel::cuda {
namespace {

using schedule::Piece;
using schedule::Slice;
using schedule::WaitingBlock;

/// A slice as a structure of its own, with the parts that a schedule is made from. Its first fronts
/// stand for the children in earlier slices: they have no pivots, no level and no tasks.
class SliceTree {
 public:
  SliceTree(const Structure& whole, std::span<const Index> whole_depth,
            const schedule::HybridPlan& plan, Index s)
      : whole_(whole), slice_(plan.slices[s]) {
    structure.symmetric = whole.symmetric;
    for (Index f = slice_.first_front; f < slice_.end_front; ++f) add_earlier_children(plan, s, f);
    first_own = structure.fronts();
    for (Index& parent : structure.parent) parent += first_own;
    for (Index f = slice_.first_front; f < slice_.end_front; ++f) {
      const Piece piece(whole, slice_, f);
      const Index parent = piece.is_root ? none : whole.parent[f] - slice_.first_front + first_own;
      add_front(piece.pivots, piece.updates, piece.is_root ? none : f, parent);
      depth.push_back(whole_depth[f]);
      waiting.push_back(piece.is_root && piece.updates > 0 ? plan.block_of(f, s) : nullptr);
      structure.n = piece.entry_end - slice_.first_position;
    }
    link_children();
    const auto starts =
        std::span(whole.entry_starts).subspan(slice_.first_position, structure.n + 1);
    structure.entry_starts.resize(starts.size());
    std::ranges::transform(starts, structure.entry_starts.begin(),
                           [&](Offset start) { return start - starts.front(); });
  }

  Structure structure;
  Index first_own = 0;
  Array<Index> depth;
  /// Front -> its update block, if that comes from another slice or goes to one.
  std::vector<const WaitingBlock*> waiting;

 private:
  /// Its update rows go where those of the whole structure's front `like` do; if that is `none`,
  /// to the parent's first rows.
  void add_front(Index pivots, Index updates, Index like, Index parent) {
    Array<Index>& rows = structure.update_in_parent;
    rows.resize(rows.size() + updates);
    if (like == none) {
      std::iota(rows.end() - updates, rows.end(), 0);
    } else {
      std::ranges::copy(whole_.rows_in_parent(like), rows.end() - updates);
    }
    structure.update_starts.push_back(std::ssize(rows));
    structure.pivot_starts.push_back(structure.pivot_starts.back() + pivots);
    structure.parent.push_back(parent);
  }

  void add_earlier_children(const schedule::HybridPlan& plan, Index s, Index f) {
    const auto add = [&](Index child, Index updates, Index like) {
      add_front(0, updates, like, f - slice_.first_front);
      depth.push_back(none);
      waiting.push_back(plan.block_of(child, s - 1));
    };
    if (const Piece piece(whole_, slice_, f); piece.skipped > 0) {
      return add(f, piece.pivots + piece.updates, none);
    }
    for (const Index child : whole_.children(f)) {
      if (child >= slice_.first_front) break;
      if (whole_.updates(child) > 0) add(child, whole_.updates(child), child);
    }
  }

  void link_children() {
    Array<Index>& starts = structure.child_starts;
    starts.assign(structure.fronts() + 1, 0);
    for (const Index parent : structure.parent) {
      if (parent != none) ++starts[parent + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    structure.child_list.resize(starts.back());
    Array<Index> next = starts;
    for (Index f = 0; f < structure.fronts(); ++f) {
      if (structure.parent[f] != none) structure.child_list[next[structure.parent[f]]++] = f;
    }
  }

  const Structure& whole_;
  const Slice& slice_;
};

schedule::Placement place(const SliceTree& tree, const schedule::Levels& levels, Offset arena_bytes,
                          int scalar_bytes) {
  const Structure& structure = tree.structure;
  schedule::Placement placement;
  placement.sides = schedule::sides_of(structure);
  placement.panels.assign(structure.fronts(), {});
  Array<Offset> block_sizes(structure.fronts(), 0);
  Offset end = 0;
  for (Index f = tree.first_own; f < structure.fronts(); ++f) {
    const Index updates = structure.updates(f);
    placement.panels[f] = schedule::place_panel(structure.pivots(f), updates, scalar_bytes, end);
    end = placement.panels[f].end();
    if (tree.waiting[f] == nullptr)
      block_sizes[f] = placement.sides * schedule::triangle_size(updates);
  }
  schedule::place_update_blocks(block_sizes, levels, arena_bytes / scalar_bytes, placement);
  for (Index f = 0; f < structure.fronts(); ++f) {
    if (tree.waiting[f] != nullptr)
      placement.update_blocks[f] = tree.waiting[f]->place / scalar_bytes;
  }
  return placement;
}

/// The entries of a slice's first piece, if that is a later panel.
Array<FrontEntry> renumbered_entries(const Structure& structure, const Slice& slice) {
  const Piece piece(structure, slice, slice.first_front);
  if (piece.skipped == 0) return {};
  Array<FrontEntry> entries(
      structure.entries.begin() + structure.entry_starts[piece.first_position],
      structure.entries.begin() + structure.entry_starts[piece.entry_end]);
  for (FrontEntry& entry : entries)
    entry = {entry.row - piece.skipped, entry.column - piece.skipped};
  return entries;
}

template <class Record>
Packed<Offset> update_block_of(Packed<Record> records, Offset k) {
  return {records.start + k * Offset{sizeof(Record)} + Offset{offsetof(Record, update_block)}};
}

}  // namespace

SliceProgram::SliceProgram(const Structure& structure, std::span<const Index> depth,
                           const schedule::HybridPlan& plan, Index slice, int scalar_bytes,
                           Index crowd) {
  const Slice& own = plan.slices[slice];
  const SliceTree tree(structure, depth, plan, slice);
  const auto levels = schedule::Levels::by_depth(tree.depth);
  const schedule::Placement placement = place(tree, levels, own.sizes.arena, scalar_bytes);
  schedule::TaskList list = schedule::list_tasks(placement, levels, scalar_bytes, crowd);
  schedule::Descriptors descriptors = describe_fronts(tree.structure, levels, placement, list, 1);
  for (auto& front : descriptors.fronts) front.first_pivot += own.first_position;
  launches = std::move(list.launches);
  block_columns = static_cast<Index>(descriptors.entry_starts.size()) - 1;

  const Array<FrontEntry> renumbered = renumbered_entries(structure, own);
  first_entry = structure.entry_starts[own.first_position];
  first_unpacked_entry = first_entry + std::ssize(renumbered);
  end_entry = first_entry + tree.structure.entry_starts.back();

  const Offset entry_count = end_entry - first_entry;
  packet.reserve(own.sizes.program - entry_count * scalar_bytes -
                 (end_entry - first_unpacked_entry) * Offset{sizeof(FrontEntry)});
  tasks = packet.add(list.tasks);
  fronts = packet.add(descriptors.fronts);
  children = packet.add(descriptors.children);
  splits = packet.add(descriptors.splits);
  entry_starts = packet.add(descriptors.entry_starts);
  rows_in_parent = packet.add(tree.structure.update_in_parent);
  entries = packet.add(renumbered);

  size = entries.start + entry_count * Offset{sizeof(FrontEntry)};
  const auto follow = [this](Offset count, Offset bytes) {
    const Offset start = schedule::round_up(size, Packet::alignment);
    size = start + count * bytes;
    return start;
  };
  values = {follow(entry_count, scalar_bytes)};
  tickets = {follow(std::ssize(launches), sizeof(unsigned long long))};
  finished_children = {follow(tree.structure.fronts(), sizeof(int))};
  finished_levels = {follow(levels.count(), sizeof(int))};
  finished_columns = {follow(descriptors.progress_counters, sizeof(int))};
  if (size > own.sizes.program || placement.arena_size * scalar_bytes > own.sizes.arena) {
    throw DeviceError("a slice of the factorization outgrew its plan; this is a fault in Corbel");
  }

  const auto is_on_host = [&](Index f) {
    return tree.waiting[f] != nullptr && tree.waiting[f]->is_on_host;
  };
  for (Index f = tree.first_own; f < tree.structure.fronts(); ++f) {
    if (is_on_host(f)) places_on_host_.push_back(update_block_of(fronts, f));
  }
  for (Offset link = 0; link < std::ssize(descriptors.children); ++link) {
    if (is_on_host(tree.structure.child_list[link])) {
      places_on_host_.push_back(update_block_of(children, link));
    }
  }
}

void SliceProgram::set_host_distance(Offset scalars) {
  const Offset change = scalars - std::exchange(host_distance_, scalars);
  for (const Packed<Offset> place : places_on_host_) *place.in(packet.data()) += change;
}

}  // namespace corbel::cuda
