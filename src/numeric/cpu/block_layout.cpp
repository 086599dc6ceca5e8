// Plans the reuse of memory among the blocks that fronts pass to their parents.
#include <array>
#include <map>
#include <set>
#include <vector>

#include "numeric/cpu/schedule.hpp"

namespace corbel::cpu {
namespace {

/// Best-fit allocation of ranges in an array that grows as needed.
class Ranges {
 public:
  Offset take(Offset size) {
    if (size == 0) return 0;
    const auto fit = by_size_.lower_bound({size, 0});
    if (fit == by_size_.end()) {
      const Offset start = absorb_gap_ending_at(end_);
      end_ = start + size;
      return start;
    }
    const auto [room, start] = *fit;
    remove_gap(start, room);
    if (room > size) add_gap(start + size, room - size);
    return start;
  }

  void give_back(Offset start, Offset size) {
    if (size == 0) return;
    Offset end = start + size;
    if (const auto next = by_start_.find(end); next != by_start_.end()) {
      end += next->second;
      remove_gap(next->first, next->second);
    }
    start = absorb_gap_ending_at(start);
    add_gap(start, end - start);
  }

  [[nodiscard]] Offset end() const { return end_; }

 private:
  /// Returns where that gap started, or `end` if there is none.
  Offset absorb_gap_ending_at(Offset end) {
    const auto next = by_start_.lower_bound(end);
    if (next == by_start_.begin()) return end;
    const auto [start, size] = *std::prev(next);
    if (start + size != end) return end;
    remove_gap(start, size);
    return start;
  }
  void add_gap(Offset start, Offset size) {
    by_start_.emplace(start, size);
    by_size_.emplace(size, start);
  }
  void remove_gap(Offset start, Offset size) {
    by_start_.erase(start);
    by_size_.erase({size, start});
  }

  std::map<Offset, Offset> by_start_;
  std::set<std::pair<Offset, Offset>> by_size_;
  Offset end_ = 0;
};

class Planner {
 public:
  Planner(const Structure& structure, const Schedule& schedule,
          const std::function<Offset(Index)>& size_of)
      : structure_(structure),
        schedule_(schedule),
        sizes_(structure.fronts()),
        stages_(structure.fronts()),
        sides_(structure.fronts()),
        offsets_(structure.fronts()) {
    for (Index f = structure.fronts() - 1; f >= 0; --f) {
      sizes_[f] = size_of(structure.updates(f));
      sides_[f] = structure.parent[f] == none ? 0 : 1 - sides_[structure.parent[f]];
    }
    for (Index stage = 0; stage < schedule.stages(); ++stage) {
      for (int lane = 0; lane < schedule.jobs(stage); ++lane) {
        for (const Index f : schedule.job(stage, lane)) stages_[f] = stage;
      }
    }
  }

  BlockLayout plan() && {
    for (Index stage = 0; stage < schedule_.stages(); ++stage) {
      for (int lane = 0; lane < schedule_.jobs(stage); ++lane) {
        place_job(schedule_.job(stage, lane));
      }
      for (const auto& [start, size] : expiring_) ranges_.give_back(start, size);
      expiring_.clear();
    }
    return {std::move(offsets_), ranges_.end()};
  }

 private:
  /// Whether the block is made and used within one job.
  [[nodiscard]] bool is_local(Index f) const {
    return structure_.parent[f] != none && stages_[structure_.parent[f]] == stages_[f];
  }

  /// Local blocks go on two stacks that grow towards each other. A front and its children are on
  /// opposite ones, so no block is ever moved.
  void place_job(std::span<const Index> fronts) {
    std::array<Offset, 2> heights{};
    Offset room = 0;
    for (const Index f : fronts) {
      if (is_local(f)) {
        offsets_[f] = heights[sides_[f]];
        heights[sides_[f]] += sizes_[f];
        room = std::max(room, heights[0] + heights[1]);
      } else {
        offsets_[f] = ranges_.take(sizes_[f]);
      }
      for (const Index child : structure_.children(f)) {
        if (is_local(child)) {
          heights[sides_[child]] -= sizes_[child];
        } else {
          expiring_.emplace_back(offsets_[child], sizes_[child]);
        }
      }
    }
    const Offset start = ranges_.take(room);
    expiring_.emplace_back(start, room);
    for (const Index f : fronts) {
      if (!is_local(f)) continue;
      offsets_[f] = start + (sides_[f] == 0 ? offsets_[f] : room - offsets_[f] - sizes_[f]);
    }
  }

  const Structure& structure_;
  const Schedule& schedule_;
  Array<Offset> sizes_;
  Array<Index> stages_;
  Array<int> sides_;
  Array<Offset> offsets_;
  Ranges ranges_;
  std::vector<std::pair<Offset, Offset>> expiring_;  ///< ranges that are free after this stage
};

}  // namespace

BlockLayout lay_out_blocks(const Structure& structure, const Schedule& schedule,
                           const std::function<Offset(Index)>& size_of) {
  return Planner(structure, schedule, size_of).plan();
}

}  // namespace corbel::cpu
