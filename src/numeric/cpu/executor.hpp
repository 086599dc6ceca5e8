// The CPU as an executor.
#pragma once

#include <memory>

#include "numeric/executor.hpp"
#include "numeric/factor_device.hpp"

namespace corbel::cpu {

template <class T>
std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern> pattern,
                                           std::shared_ptr<const ValueMap> map,
                                           const ExecutorSettings& settings);

/// The same with the factors on another device. The memory limit and the peak are that device's.
template <class T>
std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern> pattern,
                                           std::shared_ptr<const ValueMap> map, int threads,
                                           std::unique_ptr<FactorDevice<T>> device);

/// The peak bytes of the factors and their workspace, if no pivot is delayed.
Offset predict_factor_bytes(const Structure& structure, int scalar_bytes, int threads);

}  // namespace corbel::cpu
