// Tests a product in O(mn + mk + kn), by comparing D w with A (B w) for a random w (Freivalds).
#pragma once

#include "products/backend.hpp"

namespace corbel::products {

/// Throws AccuracyError if a row of D differs from that of the product by more than rounding can
/// explain, or if either is not finite. There is no activation. `rows` is what the caller calls
/// D's rows: "row" or "column".
void verify_checksums(Backend& backend, Workspace& workspace, const Gemm& gemm, const char* rows);

}  // namespace corbel::products
