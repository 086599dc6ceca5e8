// The order in which CPU threads take fronts, and where the blocks that they pass up the tree live.
#pragma once

#include <functional>
#include <span>

#include "core/interruption.hpp"
#include "core/parallel.hpp"
#include "symbolic/structure.hpp"

namespace corbel::cpu {

/// Stages run one after another, and the jobs of a stage side by side. The first stage holds whole
/// subtrees, and each later one a level of the fronts above them. The k-th job of every stage uses
/// the memory of *lane* k, whichever thread runs it, so memory use does not depend on timing.
struct Schedule {
  int threads = 1;
  int lanes = 1;
  Array<Index> stage_starts{0};  ///< stage -> its range of jobs
  Array<Index> job_starts{0};    ///< job -> its range in `fronts`
  Array<Index> fronts;           ///< ascending for each job
  Array<bool> threaded;          ///< stage -> whether it is worth waking the team

  [[nodiscard]] Index stages() const { return static_cast<Index>(threaded.size()); }
  [[nodiscard]] int jobs(Index stage) const {
    return stage_starts[stage + 1] - stage_starts[stage];
  }
  [[nodiscard]] std::span<const Index> job(Index stage, int lane) const {
    const Index j = stage_starts[stage] + lane;
    return {fronts.data() + job_starts[j], fronts.data() + job_starts[j + 1]};
  }
};

Schedule make_schedule(const Structure& structure, int threads);

/// Places in one array for a block of each front, which lives until its parent has run.
struct BlockLayout {
  Array<Offset> offsets;
  Offset size = 0;
};

/// `size_of` gives a block's size from the number of its front's update rows.
BlockLayout lay_out_blocks(const Structure& structure, const Schedule& schedule,
                           const std::function<Offset(Index)>& size_of);

/// Calls `body(fronts, lane, shared)` for each job of a stage. If `shared`, a team is running whose
/// idle threads take tasks.
template <class Body>
void run_stage(const Schedule& schedule, Index stage, const Body& body) {
  const int jobs = schedule.jobs(stage);
  if (!schedule.threaded[stage]) {
    for (int lane = 0; lane < jobs; ++lane) body(schedule.job(stage, lane), lane, false);
    return;
  }
  FirstError error;
  Interruption* const interruption = Interruption::current();
#pragma omp parallel num_threads(schedule.threads)
  {
    const Interruption::Scope scope(interruption);
#pragma omp for schedule(dynamic)
    for (int lane = 0; lane < jobs; ++lane) {
      error.guard([&] { body(schedule.job(stage, lane), lane, true); });
    }
  }
  error.rethrow();
}

}  // namespace corbel::cpu
