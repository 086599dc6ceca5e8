// Between the caller's columns and the scaled, permuted and interleaved vectors of the sweeps.
#pragma once

#include "numeric/cuda/vector.hpp"

namespace corbel::cuda {

/// How the rows of the caller's vectors relate to the factors'.
struct RowMap {
  const Index* positions = nullptr;
  const int* exponents = nullptr;
  /// For narrower factors, which see each vector divided by a power of two near its `scaled` norm,
  /// to keep it within the range of single precision.
  const VectorNorms* norms = nullptr;
};

/// work(positions[i], k) = b(i, k) · 2^exponents[i], for at most `sweep_width` columns.
template <class T, class F>
void permute_in(Context& context, const RowMap& map, DenseView<const T> b, F* work);

/// x(i, k) = work(positions[i], k) · 2^exponents[i], or += that if `add`.
template <class T, class F>
void permute_out(Context& context, const RowMap& map, const F* work, DenseView<T> x, bool add);

}  // namespace corbel::cuda
