// The measurements, which are the same for every solver.
#pragma once

#include "gpu/contender.hpp"
#include "gpu/system.hpp"
#include "timing.hpp"

namespace corbel::bench {

/// Runs every phase on a small matrix of the same kind and scalar type as `like`, so that kernels
/// are loaded and threads started before any timing.
void warm_up(const Contender& contender, const Operands& like);

/// Times every phase and checks the answers. If a phase throws, `result` has the figures so far.
void measure(const Contender& contender, System& system, Repeats repeats, Result& result);

}  // namespace corbel::bench
