// The doctor's round: every probe in turn, and then the checks.
#pragma once

#include <vector>

#include "doctor/host/finding.hpp"
#include "doctor/host/readings.hpp"
#include "doctor/probes/gpu.hpp"

namespace corbel::doctor {

struct Examination {
  /// By rank. Empty for a rank that did not answer, and none at all on ranks other than 0.
  std::vector<Readings> ranks;
  Findings findings;
};

struct ExaminationSettings {
  /// Seconds without progress after which a step counts as hung.
  double timeout = 15;
  Effort effort{};
};

/// Changes nothing, and runs all that could crash or hang in child processes. So this process must
/// not have started CUDA, MPI or any thread. Under an MPI launcher all ranks call it; after a
/// failure, one other than 0 prints its own part in that and waits for rank 0 to report.
Examination examine(const ExaminationSettings& settings);

}  // namespace corbel::doctor
