// The eigenvalues of a tridiagonal matrix, or the singular values of a bidiagonal one, and vectors.
#pragma once

#include "dense/mesh.hpp"
#include "dense/spectral/band.hpp"

namespace corbel::cyclic::spectral {

/// Returns eigenvalues in ascending order, or singular values in descending order, to the precision
/// of `type`. They do not depend on which vectors are wanted. Those are written to `left` and
/// `right`, which have that type and any layout, or are empty. Eigenvectors count as right vectors.
std::vector<double> divide_and_conquer(Mesh& mesh, Type type, const Band& band, const Matrix& left,
                                       const Matrix& right);

}  // namespace corbel::cyclic::spectral
