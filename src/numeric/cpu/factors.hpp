// A subtree's factors on the CPU.
#pragma once

#include <memory>

#include "numeric/cpu/memory.hpp"
#include "numeric/executor.hpp"

namespace corbel::cpu {

/// Builds the schedule; the factors themselves are allocated by the first `factor`. Pivoting is
/// always `delayed`. Sweeps take any number of vectors. No result depends on the number of threads.
template <class T>
std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure> structure,
                                         const ExecutorSettings& settings);

/// The same, with memory from a budget that others draw on too.
template <class T>
std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure> structure, int threads,
                                         std::shared_ptr<MemoryBudget> budget);

}  // namespace corbel::cpu
