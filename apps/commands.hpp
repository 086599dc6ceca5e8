// The commands. Each fills in the outcome as it goes, so that a failure can report what was known.
#pragma once

#include "outcome.hpp"
#include "progress.hpp"

namespace corbel::cli {

void solve(const Request& request, Progress& progress, Outcome& outcome);
void inspect(const Request& request, Progress& progress, Outcome& outcome);
void convert(const Request& request, Progress& progress, Outcome& outcome);

}  // namespace corbel::cli
