// The singular value decomposition: bidiagonalization, divide and conquer, and the way back.
#pragma once

#include <vector>

#include "dense/mesh.hpp"

namespace corbel::cyclic::spectral {

/// Collective, and trusts its arguments. Returns the values. `u` and `v_adjoint` may be empty.
std::vector<double> gesvd(Mesh& mesh, const Matrix& a, const Matrix& u, const Matrix& v_adjoint);

}  // namespace corbel::cyclic::spectral
