// The smallest subproblems of divide and conquer, solved on the hosts by QR iteration.
#pragma once

#include "dense/mesh.hpp"
#include "dense/spectral/deflation.hpp"

namespace corbel::cyclic::spectral {

/// The vectors of a band's subproblems, down the diagonal. They are real, and each rank holds some
/// whole rows. Those that are not wanted are empty. Eigenvectors count as right vectors.
struct BandVectors {
  Matrix left;
  Matrix right;
};

/// Solves all leaves below `root`, and starts the vectors with theirs. Collective.
Spectrum solve_leaves(Mesh& mesh, const Band& band, Node root, const BandVectors& vectors);

}  // namespace corbel::cyclic::spectral
