// The two kernels of a factorization with local pivoting.
#pragma once

#include "numeric/cuda/context.hpp"
#include "numeric/cuda/factor/arguments.cuh"

namespace corbel::cuda {

/// Runs `arguments.tasks` in the general kernel. Sets `arguments.spill` itself, from `spill`.
template <class T>
void launch_tasks(Context& context, FactorArguments<T> arguments, Buffer<std::byte>& spill);

/// The most that `launch_tasks` puts in `spill`: 0 if the card has the shared memory for a tile.
template <class T>
Offset spill_bytes(const Context& context);

/// Whether the card has the shared memory for `launch_small_fronts`.
template <class T>
bool small_fronts_fit(const Context& context);

/// Runs `arguments.tasks`, which are independent fronts of at most `rows` rows.
template <class T>
void launch_small_fronts(Context& context, const FactorArguments<T>& arguments, int rows);

}  // namespace corbel::cuda
