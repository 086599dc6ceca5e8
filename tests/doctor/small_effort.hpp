// Probes small enough for the emulator.
#pragma once

#include "doctor/probes/gpu.hpp"

namespace corbel::test {

inline constexpr doctor::Effort small_effort{
    .timed_seconds = 0, .load_seconds = 0, .copied_bytes = 64, .kernel_steps = 1, .shrink = 64};

}  // namespace corbel::test
