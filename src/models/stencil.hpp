// Matrices that couple every point of a square or cubic grid to its neighbours in the same way.
#pragma once

#include <array>
#include <complex>
#include <vector>

#include "core/types.hpp"

namespace corbel::models {

/// A step along x, y and z, each -1, 0 or 1. Points are numbered with x running fastest.
using Step = std::array<int, 3>;

/// An entry of one unknown's row: its weight on `unknown` at the point one `step` away. Steps that
/// leave the grid are dropped.
struct Coupling {
  Step step{};
  int unknown = 0;
  std::complex<double> weight;
};

enum class Numbering {
  by_point,    ///< the unknowns of a point are adjacent
  by_unknown,  ///< all points of the first unknown, then all of the second
};

struct Stencil {
  int axes = 3;
  Numbering numbering = Numbering::by_point;
  /// For each unknown of a point, its couplings by ascending column.
  std::vector<std::vector<Coupling>> rows{};
};

}  // namespace corbel::models
