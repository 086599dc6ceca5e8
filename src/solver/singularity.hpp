// Whether factors with small pivots belong to a regular matrix. Pivots alone cannot tell: the last
// one of a singular Laplacian is about n times the machine epsilon.
#pragma once

#include "solver/workbench.hpp"

namespace corbel {

/// B is the scaled matrix and M its factors. Unknowns whose pivots were dropped are held at zero,
/// as are those of a border.
struct Probe {
  enum class Finding {
    /// Refinement converges. So B is regular, and has the inertia of M.
    regular,
    /// B or M shrinks a vector by the threshold or more.
    singular,
    /// Refinement does not converge: B is within the factors' error of a singular matrix.
    undecided,
  };
  Finding finding = Finding::undecided;
  /// Where the vector that B shrinks most is largest.
  Index peak = 0;
  /// For a self-adjoint matrix: whether M has a negative eigenvalue for that vector.
  bool is_negative = false;
};

/// Finds the direction z that M shrinks most, and then iterates z <- z - M⁻¹ B z. That is
/// refinement of B z = 0, and a null vector is its fixed point.
/// `perturbation` is the size that pivots were raised to, or 0 if none was.
template <class T>
Probe probe_factors(Workbench<T>& workbench, double threshold, double perturbation);

/// About the largest singular value of B that the dropped pivots stand for. It is near the machine
/// epsilon if they were all false.
template <class T>
double size_of_dropped(Workbench<T>& workbench);

}  // namespace corbel
