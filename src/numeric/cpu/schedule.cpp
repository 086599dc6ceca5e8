#include "numeric/cpu/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace corbel::cpu {
namespace {

/// In flops of a matrix product: assembling one entry of a front, and visiting a front at all.
constexpr double work_per_entry = 30;
constexpr double work_per_front = 1e4;
/// About 50 microseconds, below which waking a team costs more than it saves.
constexpr double least_shared_work = 2e6;
/// More subtrees balance the threads better, but leave more fronts above them.
constexpr double subtrees_per_thread = 4;
/// Debian's OpenBLAS has buffers for only so many callers at once.
constexpr int most_threads = 64;

double front_work(const Structure& structure, Index f) {
  const double updates = structure.updates(f);
  const double order = updates + structure.pivots(f);
  const double flops = (order * order * order - updates * updates * updates) / 3;
  return flops + work_per_entry * order * order + work_per_front;
}

/// Consecutive fronts that go to one job: some whole subtrees, or one front above them.
struct Piece {
  Index stage;
  Index begin;
  Index end;
  double work;
};

std::vector<Piece> cut_tree(const Structure& structure, int threads) {
  const Index fronts = structure.fronts();
  std::vector<double> subtree_work(fronts);
  double total = 0;
  for (Index f = 0; f < fronts; ++f) {
    subtree_work[f] += front_work(structure, f);
    (structure.parent[f] == none ? total : subtree_work[structure.parent[f]]) += subtree_work[f];
  }
  const double limit = std::max(least_shared_work, total / (subtrees_per_thread * threads));
  if (threads == 1 || total <= limit) return {{0, 0, fronts, total}};

  std::vector<Piece> pieces;
  std::vector<Index> stages(fronts, 1);
  Index begin = 0;
  for (Index f = 0; f < fronts; ++f) {
    const Index parent = structure.parent[f];
    if (subtree_work[f] > limit) {
      pieces.push_back({stages[f], f, f + 1, front_work(structure, f)});
      if (parent != none) stages[parent] = std::max(stages[parent], stages[f] + 1);
    } else if (parent != none && subtree_work[parent] <= limit) {
      continue;
    } else if (!pieces.empty() && pieces.back().stage == 0 &&
               pieces.back().work + subtree_work[f] <= limit / subtrees_per_thread) {
      pieces.back().end = f + 1;
      pieces.back().work += subtree_work[f];
    } else {
      pieces.push_back({0, begin, f + 1, subtree_work[f]});
    }
    begin = f + 1;
  }
  return pieces;
}

/// Deals out a stage's pieces, which come largest first, each to the job with the least work.
void add_stage(Schedule& schedule, std::span<const Piece> pieces) {
  const auto jobs = std::min<std::size_t>(schedule.threads, pieces.size());
  std::vector<double> loads(jobs);
  std::vector<std::vector<std::pair<Index, Index>>> ranges(jobs);
  for (const Piece& piece : pieces) {
    const auto job = std::min_element(loads.begin(), loads.end()) - loads.begin();
    loads[job] += piece.work;
    ranges[job].emplace_back(piece.begin, piece.end);
  }
  for (auto& job : ranges) {
    std::sort(job.begin(), job.end());
    for (const auto& [begin, end] : job) {
      for (Index f = begin; f < end; ++f) schedule.fronts.push_back(f);
    }
    schedule.job_starts.push_back(static_cast<Index>(schedule.fronts.size()));
  }
  const double work = std::accumulate(loads.begin(), loads.end(), 0.0);
  schedule.threaded.push_back(schedule.threads > 1 && work > least_shared_work);
  schedule.stage_starts.push_back(schedule.stage_starts.back() + static_cast<Index>(jobs));
  schedule.lanes = std::max(schedule.lanes, static_cast<int>(jobs));
}

}  // namespace

Schedule make_schedule(const Structure& structure, int threads) {
  Schedule schedule;
  schedule.threads = std::clamp(threads, 1, most_threads);
  schedule.fronts.reserve(structure.fronts());
  std::vector<Piece> pieces = cut_tree(structure, schedule.threads);
  std::sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) {
    return std::tie(a.stage, b.work, a.begin) < std::tie(b.stage, a.work, b.begin);
  });
  for (auto first = pieces.begin(); first != pieces.end();) {
    const auto last = std::find_if(first, pieces.end(),
                                   [&](const Piece& piece) { return piece.stage != first->stage; });
    add_stage(schedule, {first, last});
    first = last;
  }
  return schedule;
}

}  // namespace corbel::cpu
