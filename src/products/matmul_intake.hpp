// Checks a caller's Matmul, and turns it into a Gemm.
#pragma once

#include "products/region.hpp"

namespace corbel::products {

/// Throws InputError for anything wrong in the product but its configuration.
void check_matmul(const Matmul& product);

/// Whether a checked product reads C from the very place of D.
bool is_in_place(const Matmul& product);

enum class Result { written, read, ignored };

/// A checked product, with its arrays brought by `staging` unless that is null. D's layout is still
/// the caller's. If alpha is 0, the factors have no depth.
Gemm take_matmul(const Matmul& product, Staging* staging, Result result);

}  // namespace corbel::products
