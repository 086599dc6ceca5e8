// The factors of a group of members that share a method: to the kernels, one block-diagonal matrix.
#pragma once

#include <memory>

#include "numeric/cuda/batch/arguments.hpp"

namespace corbel::cuda::batch {

/// Scalars are of the type that it was made for. Both functions only enqueue.
class Forest {
 public:
  virtual ~Forest() = default;

  /// Factors with local pivoting, and says where the result is. That has no `batch` yet.
  virtual InspectArguments factor(const void* entries, const FactorRequest& request) = 0;
  /// x <- op(C)⁻¹ x, for `count` interleaved vectors.
  virtual void solve(void* x, int count, Operation operation) = 0;
  /// Another of the same structure. It shares this one's plan, so the two must work in turn.
  [[nodiscard]] virtual std::unique_ptr<Forest> twin() const = 0;
};

std::unique_ptr<Forest> make_forest(Context& context, const Structure& structure, ScalarType type);

}  // namespace corbel::cuda::batch
