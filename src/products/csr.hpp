// A caller's CSR pattern of any shape, checked and copied, and its transpose.
#pragma once

#include <corbel/products.hpp>

#include "core/pattern.hpp"

namespace corbel::products {

struct GivenCsr {
  Offset rows;
  Offset columns;
  IndexSpan offsets;
  IndexSpan indices;
  int base;
};

/// The pattern with base 0, and its entries in the caller's order. Throws InputError.
Pattern take_csr(const GivenCsr& given, const ProductOptions& options);

struct TransposedCsr {
  Pattern pattern;
  Array<Offset> sources;  ///< the place of each entry in the original
};

TransposedCsr transpose_csr(const Pattern& pattern, Index columns);

}  // namespace corbel::products
