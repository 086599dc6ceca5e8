// Joins the solutions of two halves of a band. A rank holds whole rows of the vectors, so it
// rotates, sorts and multiplies them alone, and forms the secular vectors as it needs them.
#pragma once

#include "dense/spectral/leaves.hpp"
#include "dense/spectral/roots.hpp"

namespace corbel::cyclic::spectral {

class Merger {
 public:
  /// `type` is the real type whose precision is wanted.
  Merger(Mesh& mesh, Type type, const Band& band, const BandVectors& vectors);

  /// Replaces the children's part of the spectrum and vectors by the node's. Collective.
  void merge(Node node, Spectrum& spectrum);

 private:
  void rotate(const Matrix& rows, std::span<const Rotation> rotations);
  /// Updates this rank's rows of one half, given with all the columns of the band.
  void multiply(Block rows, Node node, const Deflation& deflation, bool Pole::*in_half, bool left);

  Mesh& mesh_;
  const Band& band_;
  BandVectors vectors_;
  double epsilon_;
  Workspace workspace_;
  Roots roots_;
  Index batch_ = 0;  ///< the most secular vectors that are formed at once
  Block secular_vectors_;
  Block old_columns_;
  Block rotations_;
  Block indices_;
};

}  // namespace corbel::cyclic::spectral
