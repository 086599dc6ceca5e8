// Predicts a configuration's time, for a typical device and never the present one: its splits, and
// so the bits, would vary with a share of a card.
#pragma once

#include "products/gemm.hpp"

namespace corbel::products {

inline constexpr int typical_multiprocessors = 132;

struct RatedKernel {
  MatmulKernel kind;
  int rows;
  int columns;
  /// Multiply-adds a nanosecond on one SM or core, while the others are idle.
  double rate;
  double rate_of_8_bits = 0;  ///< where the kernel multiplies those as they are
  int shared_bytes = 0;
};

/// It only ranks: what all configurations cost alike, such as reading the factors once, is left
/// out.
double predict_nanoseconds(const Gemm& gemm, const RatedKernel& kernel,
                           const MatmulConfiguration& configuration);

}  // namespace corbel::products
