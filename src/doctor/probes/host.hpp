// Probes of the processor and its BLAS.
#pragma once

#include "doctor/probes/recorder.hpp"

namespace corbel::doctor {

/// The variables, the machine and this process's share of it. Safe to run in any process.
Readings read_host();

/// Tests the BLAS through the calls that the solver makes, and measures it and the core.
void probe_blas(Recorder& recorder);

}  // namespace corbel::doctor
