// The Schur complement, as cudssDataGet delivers it.
#pragma once

#include <cstdint>
#include <vector>

#include "data.hpp"

namespace corbel::cudss {

/// Rows, columns, and the entries of both triangles.
std::vector<std::int64_t> schur_shape(System& system);

/// Fills a dense or CSR matrix. The values of a uniform batch's members follow each other.
void fill_schur_matrix(System& system, cudssMatrix_t matrix);

}  // namespace corbel::cudss
