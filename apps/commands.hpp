// The commands. Each fills in the outcome as it goes, so that a failure can report what was known.
#pragma once

#include "outcome.hpp"
#include "progress.hpp"

namespace corbel::cli {

void solve(const Request& request, Progress& progress, Outcome& outcome);
void inspect(const Request& request, Progress& progress, Outcome& outcome);
void convert(const Request& request, Progress& progress, Outcome& outcome);

/// Shows no progress, since it must start its probes from a process with one thread.
void diagnose(const Request& request, Outcome& outcome);

/// Whether this process reports: it is rank 0 of an MPI job, or part of none.
bool is_first_rank();

}  // namespace corbel::cli
