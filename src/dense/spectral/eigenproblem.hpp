// Hermitian eigenproblems: tridiagonalization, divide and conquer, and the way back. Both routines
// are collective and trust their arguments. They return the values, and `vectors` may be empty.
#pragma once

#include <corbel/spectral.hpp>

#include <vector>

#include "dense/mesh.hpp"

namespace corbel::cyclic::spectral {

std::vector<double> syevd(Mesh& mesh, Triangle triangle, const Matrix& a, const Matrix& vectors);

/// `factor` is B's Cholesky factor, in the same triangle as A.
std::vector<double> sygvd(Mesh& mesh, dense::Pencil pencil, Triangle triangle, const Matrix& a,
                          const Matrix& factor, const Matrix& vectors);

}  // namespace corbel::cyclic::spectral
