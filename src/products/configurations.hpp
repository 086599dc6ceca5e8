// The configurations that can compute a product, and the choice among them.
#pragma once

#include "products/backend.hpp"

namespace corbel::products {

/// Whether a card multiplies these factors on tensor cores, and not on the solver's tile kernel.
inline bool uses_tensor_cores(const Card& card, const Gemm& gemm) {
  const Element type = gemm.left.type;
  if (card.capability == 0 || type == Element::f64) return false;
  if (type == Element::f32 && gemm.arithmetic == Arithmetic::plain) return false;
  // Turing has them for f16 alone, which also holds both 8-bit formats exactly.
  return card.capability >= 80 || (type != Element::bf16 && gemm.arithmetic != Arithmetic::tf32);
}

/// The heuristic's choice. It depends on the shape, the types and the generation of the card, and
/// only its cluster on the cap.
MatmulConfiguration choose_configuration(const Card& card, const Gemm& gemm, int largest_cluster);

/// That choice, and then the others by their predicted times.
std::vector<MatmulConfiguration> list_configurations(const Card& card, const Gemm& gemm,
                                                     int largest_cluster);

/// A caller's configuration, with its cluster capped and no empty splits. Throws InputError if it
/// cannot compute the product.
MatmulConfiguration adapt_configuration(const Card& card, const Gemm& gemm, int largest_cluster,
                                        MatmulConfiguration pinned);

}  // namespace corbel::products
