// Solves a merge's secular equation on the devices, with a share of the roots on each rank.
#pragma once

#include "dense/mesh.hpp"
#include "dense/spectral/deflation.hpp"

namespace corbel::cyclic::spectral {

class Roots {
 public:
  /// For the equations of one band.
  Roots(Mesh& mesh, Workspace& workspace, const Band& band);

  /// Writes the roots and the ends of their vectors to the spectrum, from column `first` on, at the
  /// poles' scale. Collective, and waits for the queue once.
  void solve(const std::vector<Pole>& poles, Spectrum& spectrum, Index first);

  /// Writes the last equation's vectors to `vectors`: those of the roots from `first` on, at the
  /// poles that `poles` lists.
  void form_vectors(bool left, Block poles, Index first, Block vectors) const;

 private:
  /// The arrays in `memory_`, by where they start, in multiples of the number of poles.
  enum Place : Index {
    d_place = 0,
    z_place = 1,
    ends_place = 2,
    origins_place = 4,
    offsets_place = 5,
    weights_place = 6,
    measures_place = 7,
    end_place = 11,
  };

  [[nodiscard]] Block between(Place from, Place to) const;
  [[nodiscard]] double* address(Place place) const;
  [[nodiscard]] SolvedEquation solved() const;

  Mesh& mesh_;
  bool squared_;
  Block memory_;
  Index count_ = 0;
};

}  // namespace corbel::cyclic::spectral
