// Householder reductions to a real band. The largest entry of A must be near 1, or zero. The host
// waits for no column, unless ranks must exchange it.
#pragma once

#include "dense/mesh.hpp"
#include "dense/spectral/band.hpp"

namespace corbel::cyclic::spectral {

/// A product of reflectors, stored as geqrf stores them, but `shift` rows further down.
struct Reflectors {
  Matrix vectors;
  Block tau;
  Index shift;

  /// C = Q C, unless C is empty. Collective.
  void apply(Mesh& mesh, const Matrix& c) const;
};

/// A = Q T Qᴴ. A is `q.vectors`, of which only the lower triangle counts, and `q.shift` is 1.
Band tridiagonalize(Mesh& mesh, const Reflectors& q);

/// A = Q B Pᴴ. A is `q.vectors`, and is not wide. `q.shift` is 0 and `p.shift` is 1. If P is not
/// wanted, `p.vectors` is empty.
Band bidiagonalize(Mesh& mesh, const Reflectors& q, const Reflectors& p);

}  // namespace corbel::cyclic::spectral
