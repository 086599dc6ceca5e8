// Writes Matrix Market text, in the shortest decimals that read back exactly.
#pragma once

#include "core/system.hpp"
#include "io/matrix_view.hpp"

namespace corbel::io {

/// A sparse matrix that is exactly symmetric or Hermitian is written as its lower triangle.
void write_matrix_market(system::OutputFile& file, const MatrixView& a, bool compress);

}  // namespace corbel::io
