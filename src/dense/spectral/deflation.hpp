// Turns two solved halves of a band into a secular equation, and sets aside what is solved already.
#pragma once

#include <vector>

#include "dense/spectral/band.hpp"
#include "dense/spectral/merge_jobs.hpp"

namespace corbel::cyclic::spectral {

/// For each column of the solved subproblems, in no order within one. The same on every rank.
struct Spectrum {
  std::vector<double> values;
  std::vector<Ends> ends;
};

/// A column of the halves' vectors, and its part in the equation.
struct Pole {
  Index column;
  double d;
  double z;
  Ends ends;
  bool in_upper;  ///< whether the vector may have nonzeros in the upper half's rows
  bool in_lower;
};

struct Deflation {
  int exponent = 0;        ///< the poles belong to the matrix times 2^-exponent
  std::vector<Pole> kept;  ///< ascending
  std::vector<Pole> deflated;
  /// To be applied to the halves' vectors first. Those that make the null vector come first, and
  /// are for the right vectors alone.
  std::vector<Rotation> rotations;
  Index null_rotations = 0;
  Ends null_ends{0, 0};
};

/// Changes the matrix by a few times `epsilon` and its norm.
Deflation deflate(const Band& band, Node node, const Spectrum& halves, double epsilon);

}  // namespace corbel::cyclic::spectral
