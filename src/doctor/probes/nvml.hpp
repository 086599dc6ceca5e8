// Readings from NVML, the driver's management library. Without it they are simply absent.
#pragma once

#include <functional>

#include "doctor/probes/recorder.hpp"

namespace corbel::doctor {

/// Adds what NVML knows of the driver and of the recorded cards, and the cards that CUDA hides.
void read_nvml(Recorder& recorder);

/// Runs `load` on the card in use, and records its clock, slowdowns and power limit meanwhile.
void watch_clock(Recorder& recorder, const std::function<void()>& load);

/// Runs `load`, and records the PCIe link meanwhile. An idle link is narrow and slow by design.
void watch_link(Recorder& recorder, const std::function<void()>& load);

}  // namespace corbel::doctor
