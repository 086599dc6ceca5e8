// The routines reduce a copy of A in a layout of their own, scaled by a power of two.
#pragma once

#include <vector>

#include "dense/mesh.hpp"

namespace corbel::cyclic::spectral {

/// A matrix on the mesh's grid, in square blocks that share out its trailing parts evenly.
Matrix working_matrix(Mesh& mesh, Workspace& workspace, Type type, Index rows, Index columns);

/// Divides those diagonals by 2^exponent, so that the largest entry is near 1, and returns the
/// exponent. Throws AccuracyError if an entry is not finite. Collective.
int normalize(Mesh& mesh, const Matrix& a, Diagonals where);

/// Multiplies by 2^exponent. Throws AccuracyError if a value is too large for the type.
void restore_scale(std::vector<double>& values, int exponent, Type type);

}  // namespace corbel::cyclic::spectral
