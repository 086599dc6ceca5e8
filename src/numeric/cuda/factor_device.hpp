// The GPU as a place for hybrid factors alone. This header needs no CUDA toolkit.
#pragma once

#include <memory>

#include "numeric/factor_device.hpp"

namespace corbel::cuda {

/// On the current GPU. The factors and the vectors of their sweeps fill `settings.memory_limit` as
/// far as they need, so it must not be 0.
template <class T>
std::unique_ptr<FactorDevice<T>> make_factor_device(const ExecutorSettings& settings);

}  // namespace corbel::cuda
