// A range of ranks takes a forest. It shares some of the uppermost fronts, and divides itself and
// the subtrees below those in two. Sharing more fronts leaves smaller subtrees, which balance
// better, but a shared front costs more. The search for the best cut weighs one against the other.
#include "symbolic/distribution/proportional_mapping.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "symbolic/distribution/bisection.hpp"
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
/// The search ends when work and memory together could improve by no more than this share.
constexpr double tolerance = 0.004;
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
        subtree(structure.fronts()) {
    const TimeModel& model = device == Device::gpu ? gpu_time_model : cpu_time_model;
    for (Index f = 0; f < structure.fronts(); ++f) {
      const double pivots = structure.pivots(f);
      const double updates = structure.updates(f);
      const auto entries = static_cast<double>(structure.entry_starts[structure.entry_end(f)] -
                                               structure.entry_starts[structure.pivot_starts[f]]);
      const double factors = pivots * (updates + pivots / 2) * (structure.symmetric ? 1 : 2);
      front[f] = {model.work({structure.pivots(f), structure.updates(f)}, structure.symmetric),
                  factors + memory_per_entry * entries + memory_per_row * (pivots + updates) + 1};
      subtree[f] += front[f];
      if (structure.parent[f] != none) subtree[structure.parent[f]] += subtree[f];
    }
  }

  double latency;
  std::vector<Load> front;
  std::vector<Load> subtree;
};

struct Cut {
  std::vector<Index> shared;
  std::array<std::vector<Index>, 2> roots;
  std::array<int, 2> ranks{};
};

/// Loads are in units of a rank's even share, so a perfect cut has a score of 2.
class CutSearch {
 public:
  CutSearch(const Structure& structure, const TreeLoads& loads, std::span<const Index> roots,
            int ranks)
      : structure_(structure), loads_(loads), ranks_(ranks) {
    Load total;
    for (const Index root : roots) total += loads.subtree[root];
    unit_ = {total.work / ranks + unnoticed_fronts * loads.latency, total.memory / ranks};
    even_ = relative(1.0 / ranks * total);
    for (const Index root : roots) add_piece(root);
  }

  Cut run() && {
    Cut best;
    double best_score = HUGE_VAL;
    while (even_.weight() + loss_ + tolerance < best_score) {
      std::vector<Load> pieces;
      pieces.reserve(pieces_.size());
      for (const auto& [weight, root] : pieces_) pieces.push_back(relative(loads_.subtree[root]));
      const Bisection bisection = bisect(pieces, ranks_);
      const double score = bisection.largest().weight() + shared_weight_ + loss_;
      if (score < best_score) {
        best_score = score;
        best = cut_at(bisection);
      }
      if (pieces_.empty()) break;
      share_root(piece_to_split(bisection));
      for (std::size_t k = shared_.size() / closely_judged_fronts; k > 0 && !pieces_.empty(); --k) {
        share_root(*pieces_.begin());
      }
    }
    return best;
  }

 private:
  /// A subtree's weight and root.
  using Piece = std::pair<double, Index>;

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

  void share_root(Piece piece) {
    const Index f = piece.second;
    pieces_.erase(piece);
    for (const Index child : structure_.children(f)) add_piece(child);
    shared_.push_back(f);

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
    Cut cut{shared_, {}, bisection.ranks};
    std::size_t k = 0;
    for (const auto& [weight, root] : pieces_) cut.roots[bisection.sides[k++]].push_back(root);
    return cut;
  }

  const Structure& structure_;
  const TreeLoads& loads_;
  int ranks_;
  Load unit_;
  Load even_;
  std::set<Piece, std::greater<>> pieces_;
  std::vector<Index> shared_;
  double shared_weight_ = 0;  ///< each rank's even part of the shared fronts
  double loss_ = 0;           ///< what sharing them costs each rank beyond that
};

void map_forest(const Structure& structure, const TreeLoads& loads, std::span<const Index> roots,
                int first_rank, int ranks, std::vector<Assignment>& assignments) {
  if (ranks == 1 || roots.empty()) {
    for (const Index root : roots) assignments.push_back({root, first_rank, 1});
    return;
  }
  const Cut cut = CutSearch(structure, loads, roots, ranks).run();
  for (const Index f : cut.shared) assignments.push_back({f, first_rank, ranks});
  map_forest(structure, loads, cut.roots[0], first_rank, cut.ranks[0], assignments);
  map_forest(structure, loads, cut.roots[1], first_rank + cut.ranks[0], cut.ranks[1], assignments);
}

}  // namespace

std::vector<Assignment> map_proportionally(const Structure& structure, int ranks, Device device) {
  std::vector<Index> roots;
  for (Index f = 0; f < structure.fronts(); ++f) {
    if (structure.parent[f] == none) roots.push_back(f);
  }
  std::vector<Assignment> assignments;
  map_forest(structure, TreeLoads(structure, device), roots, 0, ranks, assignments);
  return assignments;
}

}  // namespace corbel::distribution
