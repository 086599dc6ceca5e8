// The GPU as a place for hybrid factors alone. This header needs no CUDA toolkit.
#pragma once

#include <memory>

#include "numeric/factor_device.hpp"

namespace corbel::cuda {

/// What new allocations may take of the current GPU: the limit, or what is free if that is less.
/// What a caller's allocator has free is not known. Starts the GPU.
Offset usable_bytes(const ExecutorSettings& settings);

/// On the current GPU. Each set of factors, with the vectors of its sweeps, takes as much as it
/// needs of the `usable_bytes` when it is made.
template <class T>
std::unique_ptr<FactorDevice<T>> make_factor_device(const ExecutorSettings& settings);

}  // namespace corbel::cuda
