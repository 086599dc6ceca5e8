// Factors::describe for the stored form of symbolic/schedule/panel.hpp.
#pragma once

#include "numeric/cuda/factor/arguments.cuh"
#include "numeric/cuda/solve/sweeps.hpp"
#include "numeric/pivot.hpp"

namespace corbel::cuda {

/// Downloads the pivot blocks, or with columns all of the factors, and converts them on the host.
template <class T>
void describe_factors(Context& context, const FactorOutput<OnDevice<T>>& stored,
                      const Elimination& elimination, Method method, bool with_columns,
                      const PivotVisitor& visit);

}  // namespace corbel::cuda
