// A range of ranks takes a forest. It shares some of the uppermost fronts, and divides itself and
// the subtrees below those in two. Sharing more fronts leaves smaller subtrees, which balance
// better, but a shared front costs more. The search for the best cut weighs one against the other.
#include "symbolic/distribution/proportional_mapping.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "symbolic/distribution/front_grid.hpp"
#include "symbolic/time_model.hpp"

namespace corbel::distribution {
namespace {

/// A front's work grows by this share each time that its ranks double.
constexpr double loss_per_doubling = 0.15;
/// Nanoseconds that a shared front takes however small it is.
constexpr double cpu_front_latency = 100e3;
constexpr double gpu_front_latency = 500e3;
/// The latency of this many fronts is too short to matter, so small problems are balanced too.
constexpr double unnoticed_fronts = 30;
/// Likewise for memory, in scalars.
constexpr double unnoticed_memory = 1 << 17;
/// Update blocks may take this share of a rank's memory. More counts for less than factors do,
/// since it is soon free again.
constexpr double tolerated_crowding = 0.15;
constexpr double crowding_weight = 0.25;
/// The search ends when work and memory together could improve by no more than this share.
constexpr double tolerance = 0.01;
/// Cuts are judged after each of this many fronts, and then ever more rarely.
constexpr std::size_t closely_judged_fronts = 16;
/// In scalars: an entry of A with its maps, and a row with its vectors.
constexpr double memory_per_entry = 3;
constexpr double memory_per_row = 2;

/// The loads of each front, and of its subtree.
struct TreeLoads {
  TreeLoads(const Structure& structure, Device device)
      : latency(device == Device::gpu ? gpu_front_latency : cpu_front_latency),
        front(structure.fronts()),
        subtree(structure.fronts()),
        block(structure.fronts()),
        passing(structure.fronts()) {
    const TimeModel& model = device == Device::gpu ? gpu_time_model : cpu_time_model;
    for (Index f = 0; f < structure.fronts(); ++f) {
      const double pivots = structure.pivots(f);
      const double updates = structure.updates(f);
      const auto entries = static_cast<double>(structure.entry_starts[structure.entry_end(f)] -
                                               structure.entry_starts[structure.pivot_starts[f]]);
      const double sides = structure.symmetric ? 1 : 2;
      const double factors = sides * pivots * (updates + pivots / 2);
      front[f] = {model.work({structure.pivots(f), structure.updates(f)}, structure.symmetric),
                  factors + memory_per_entry * entries + memory_per_row * (pivots + updates) + 1};
      subtree[f] += front[f];
      block[f] = sides * updates * updates / 2;
      double blocks = block[f];
      for (const Index child : structure.children(f)) {
        subtree[f] += subtree[child];
        blocks += block[child];
        passing[f] = std::max(passing[f], passing[child]);
      }
      passing[f] = std::max(passing[f], blocks);
    }
  }

  double latency;
  std::vector<Load> front;
  std::vector<Load> subtree;
  std::vector<double> block;    ///< the scalars of its update block
  std::vector<double> passing;  ///< the most that a front of its subtree has in update blocks
};

/// Some ranks, and the subtrees that they are to factor.
struct Group {
  int first_rank = 0;
  int ranks = 1;
  std::vector<Index> roots;
  /// What each rank has of the fronts above. That memory is still free during the subtrees.
  Load above;
};

struct Cut {
  std::vector<Index> shared;
  std::array<Group, 2> groups;
};

/// Loads are in units of a rank's even share.
class CutSearch {
 public:
  CutSearch(const Structure& structure, const TreeLoads& loads, const Group& group)
      : structure_(structure),
        loads_(loads),
        first_rank_(group.first_rank),
        ranks_(group.ranks),
        above_(group.above) {
    Load total;
    for (const Index root : group.roots) total += loads.subtree[root];
    unit_ = above_;
    unit_ += 1.0 / ranks_ * total;
    unit_.work += unnoticed_fronts * loads.latency;
    even_ = relative(1.0 / ranks_ * total);
    for (const Index root : group.roots) add_piece(root);
  }

  Cut run() && {
    Cut best;
    double best_score = HUGE_VAL;
    while (even_.weight() + loss_ + tolerance < best_score) {
      std::vector<Load> pieces;
      pieces.reserve(pieces_.size());
      for (const auto& [weight, root] : pieces_) pieces.push_back(relative(loads_.subtree[root]));
      const Bisection bisection = bisect(pieces, ranks_);
      const Crowding crowding = crowding_of(bisection);
      const double even_part = bisection.largest().weight() + shared_weight_;
      const double score = even_part + loss_ + crowding.cost;
      if (score < best_score) {
        best_score = score;
        best = cut_at(bisection);
      }
      if (pieces_.empty()) break;
      const bool crowded = crowding.cost > std::max(0.0, even_part - even_.weight());
      share_root(crowded ? crowding.cause : piece_to_split(bisection));
      for (std::size_t k = shared_.size() / closely_judged_fronts; k > 0 && !pieces_.empty(); --k) {
        share_root(*pieces_.begin());
      }
    }
    return best;
  }

 private:
  /// A subtree's weight and root.
  using Piece = std::pair<double, Index>;

  /// How far the update blocks of its subtrees lift a rank's memory above what it has in the end.
  struct Crowding {
    double cost = 0;
    Piece cause;
  };

  [[nodiscard]] Load relative(const Load& load) const {
    return {load.work / unit_.work, load.memory / unit_.memory};
  }

  void add_piece(Index root) { pieces_.emplace(relative(loads_.subtree[root]).weight(), root); }

  /// The lightest subtree that is too heavy to be moved whole from the heavier side, or else the
  /// heaviest there. Its root is a smaller front than those of heavier subtrees.
  [[nodiscard]] Piece piece_to_split(const Bisection& bisection) const {
    const int side = bisection.heavier();
    const double even = (bisection.loads[0].weight() + bisection.loads[1].weight()) / ranks_;
    const double excess = bisection.loads[side].weight() - even * bisection.ranks[side];
    const Piece* chosen = nullptr;
    std::size_t k = 0;
    for (const Piece& piece : pieces_) {
      if (bisection.sides[k++] != side) continue;
      if (chosen == nullptr || piece.first > 2 * excess) chosen = &piece;
    }
    return chosen != nullptr ? *chosen : *pieces_.begin();
  }

  [[nodiscard]] Crowding crowding_of(const Bisection& bisection) const {
    std::array<double, 2> waiting{};
    std::array<double, 2> passing{};
    std::array<Piece, 2> causes{};
    std::size_t k = 0;
    for (const Piece& piece : pieces_) {
      const int side = bisection.sides[k++];
      waiting[side] += loads_.block[piece.second];
      if (loads_.passing[piece.second] <= passing[side]) continue;
      passing[side] = loads_.passing[piece.second];
      causes[side] = piece;
    }
    Crowding worst;
    for (const int side : {0, 1}) {
      const double blocks = (waiting[side] + passing[side]) / bisection.ranks[side];
      const double cost =
          crowding_weight * ((blocks - above_.memory) / unit_.memory - tolerated_crowding);
      if (cost > worst.cost) worst = {cost, causes[side]};
    }
    return worst;
  }

  void share_root(Piece piece) {
    const Index f = piece.second;
    pieces_.erase(piece);
    for (const Index child : structure_.children(f)) add_piece(child);
    shared_.push_back(f);
    above_ += 1.0 / ranks_ * loads_.front[f];

    const Load load = relative(loads_.front[f]);
    const double blocks = 1.0 * (structure_.pivots(f) + structure_.updates(f)) / least_block;
    const double busy_ranks = std::clamp<double>(blocks * blocks, 1, ranks_);
    // Further down, the front would be shared by as many ranks as its subtree is worth.
    const double due_ranks = std::clamp<double>(piece.first / even_.weight(), 1, ranks_);
    shared_weight_ += load.weight() / ranks_;
    loss_ += load.weight() * (1 / busy_ranks - 1.0 / ranks_) + loads_.latency / unit_.work +
             load.work / ranks_ * loss_per_doubling * std::log2(ranks_ / due_ranks);
  }

  [[nodiscard]] Cut cut_at(const Bisection& bisection) const {
    Cut cut{shared_,
            {Group{first_rank_, bisection.ranks[0], {}, above_},
             Group{first_rank_ + bisection.ranks[0], bisection.ranks[1], {}, above_}}};
    std::size_t k = 0;
    for (const auto& [weight, root] : pieces_) {
      cut.groups[bisection.sides[k++]].roots.push_back(root);
    }
    return cut;
  }

  const Structure& structure_;
  const TreeLoads& loads_;
  int first_rank_;
  int ranks_;
  Load above_;
  Load unit_;
  Load even_;
  std::set<Piece, std::greater<>> pieces_;
  std::vector<Index> shared_;
  double shared_weight_ = 0;  ///< each rank's even part of the shared fronts
  double loss_ = 0;           ///< what sharing them costs each rank beyond that
};

/// A front starts when the last of its ranks is free.
Mapping follow_ranks(std::vector<Assignment> assignments, const TreeLoads& loads, int ranks) {
  const Load unnoticed{unnoticed_fronts * loads.latency, unnoticed_memory};
  Mapping mapping{std::move(assignments), unnoticed, unnoticed};
  std::vector<Load> all(ranks, unnoticed);
  for (const auto& [front, first_rank, count] : mapping.assignments) {
    const Load& load = count == 1 ? loads.subtree[front] : loads.front[front];
    const std::span members = std::span(all).subspan(first_rank, count);
    const double start = std::ranges::max(members, {}, &Load::work).work;
    const double end = start + load.work / count + (count > 1 ? loads.latency : 0);
    for (Load& member : members) member = {end, member.memory + load.memory / count};
    mapping.even += 1.0 / ranks * load;
  }
  mapping.busiest = {std::ranges::max(all, {}, &Load::work).work,
                     std::ranges::max(all, {}, &Load::memory).memory};
  return mapping;
}

}  // namespace

Mapping map_proportionally(const Structure& structure, int ranks, Device device) {
  const TreeLoads loads(structure, device);
  std::vector<Group> groups{{0, ranks, {}, {}}};
  for (Index f = 0; f < structure.fronts(); ++f) {
    if (structure.parent[f] == none) groups[0].roots.push_back(f);
  }
  std::vector<Assignment> assignments;
  while (!groups.empty()) {
    const Group group = std::move(groups.back());
    groups.pop_back();
    if (group.ranks == 1 || group.roots.empty()) {
      for (const Index root : group.roots) assignments.push_back({root, group.first_rank, 1});
      continue;
    }
    Cut cut = CutSearch(structure, loads, group).run();
    for (const Index f : cut.shared) assignments.push_back({f, group.first_rank, group.ranks});
    for (Group& part : cut.groups) groups.push_back(std::move(part));
  }
  std::ranges::sort(assignments, {},
                    [](const Assignment& a) { return std::pair(a.ranks, a.front); });
  return follow_ranks(std::move(assignments), loads, ranks);
}

}  // namespace corbel::distribution
