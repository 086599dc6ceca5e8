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

/// A run of fronts whose sides are in host memory.
template <class T>
struct FactorsOnHost {
  const T* factors;
  Offset side_size;
  const unsigned* signs;  ///< in device memory
  Index first_slot;       ///< the pivots of all earlier fronts
};

template <class T>
void describe_factors_on_host(Context& context, const FactorsOnHost<T>& stored,
                              const Elimination& elimination, Method method, bool with_columns,
                              const PivotVisitor& visit);

template <class T>
Determinant product_of(std::span<const T> pivots) {
  Determinant result;
  for (const std::complex<double> pivot : pivots) {
    result.phase *= pivot / std::abs(pivot);
    result.log_magnitude += std::log(std::abs(pivot));
  }
  result.phase /= std::abs(result.phase);
  return result;
}

}  // namespace corbel::cuda
