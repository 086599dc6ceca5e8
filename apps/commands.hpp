// The commands. Each fills in the outcome as it goes, so that a failure can report what was known.
#pragma once

#include <corbel/communicator.hpp>

#include "outcome.hpp"
#include "progress.hpp"

namespace corbel::cli {

/// All ranks call this, and a failure on one is thrown on all.
void solve(const Request& request, const Communicator& ranks, Progress& progress, Outcome& outcome);
void inspect(const Request& request, Progress& progress, Outcome& outcome);
void convert(const Request& request, Progress& progress, Outcome& outcome);

/// Shows no progress, since it must start its probes from a process with one thread.
void diagnose(const Request& request, Outcome& outcome);

}  // namespace corbel::cli
