// Factors of the scaled and permuted A, seen in A's own order, scale and scalar type.
#pragma once

#include <memory>
#include <span>

#include "numeric/cpu/memory.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/executor.hpp"
#include "numeric/factor_device.hpp"

namespace corbel::cpu {

/// The power of two that puts a right-hand side, whose largest exponent is `top`, well inside F's
/// range. A large one is lowered no further than need be, which spares its small entries.
template <class F>
int shift_into_range(int top) {
  if (top < no_exponent / 2) return 0;
  return std::clamp(top, 0, std::numeric_limits<RealOf<F>>::max_exponent / 2) - top;
}

template <class T>
class ScaledFactors {
 public:
  virtual ~ScaledFactors() = default;

  virtual FactorSummary factor(const Pattern& pattern, std::span<const T> values,
                               const Scaling& scaling, const FactorRequest& request) = 0;
  /// As Executor::apply_inverse, with the scaling that was factored.
  virtual void apply_inverse(Operation operation, const Scaling& scaling, DenseView<const T> b,
                             DenseView<T> x, bool add) = 0;
  [[nodiscard]] virtual Determinant determinant() const = 0;
  /// As Executor::factors.
  [[nodiscard]] virtual Factors<T>* factors() = 0;
};

/// The factors are on `device`, or on the CPU if that is null.
template <class T>
std::unique_ptr<ScaledFactors<T>> make_scaled_factors(std::shared_ptr<const Structure> structure,
                                                      Precision precision, int threads,
                                                      std::shared_ptr<MemoryBudget> budget,
                                                      FactorDevice<T>* device);

}  // namespace corbel::cpu
