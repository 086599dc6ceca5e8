// Probes of the GPU. This header needs no CUDA toolkit; a build without one sees no card.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "doctor/probes/recorder.hpp"

namespace corbel::doctor {

/// How hard the probes work. The defaults suit a card.
struct Effort {
  double timed_seconds = 0.1;                         ///< for each measurement
  double load_seconds = 0.6;                          ///< long enough for clocks to settle
  std::size_t copied_bytes = std::size_t{128} << 20;  ///< beyond any card's cache
  int kernel_steps = 20'000;                          ///< about a millisecond
  int shrink = 1;                                     ///< divides the sizes of the products
};

/// The driver and the cards that it shows. Starts no context.
void probe_driver(Recorder& recorder);

// The others work on the card that the readings name as in use.

/// The code that the card runs, the SMs that it reaches, clocks, latencies and bandwidths.
void probe_card(Recorder& recorder, const Effort& effort);
/// Corbel's matrix products, and those of the installed cuBLASLt if there is one.
void probe_gemm(Recorder& recorder, const Effort& effort);
void probe_cublaslt(Recorder& recorder, const Effort& effort);

/// Makes that card the current one.
void use_card(const Readings& readings);

/// Memory of the current card.
std::shared_ptr<void> allocate_on_card(std::size_t bytes);

}  // namespace corbel::doctor
