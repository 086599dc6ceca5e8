// A matrix under reduction, as Â = A − L Rᴴ: the last few reflectors wait in L and R, until they
// are worth a product. A is distributed, and L and R are whole on every rank. Each rank applies its
// own entries of A and its share of their columns, so that a product with Â takes one sum.
#pragma once

#include "dense/mesh.hpp"
#include "dense/spectral/reduction_jobs.hpp"

namespace corbel::cyclic::spectral {

/// The trailing part of Â from (row, column) on, and how it acts.
struct Corner {
  Index row;
  Index column;
  Action action;
};

class TrailingMatrix {
 public:
  /// Columns of L and R. Each step of a reduction adds two. With 64, updates of A are a few percent
  /// of the traffic; more would cost each step more than they save.
  static constexpr Index capacity = 64;

  /// If A is Hermitian, only its lower triangle is kept up to date.
  TrailingMatrix(Mesh& mesh, const Matrix& a, bool hermitian);

  /// Room for a column of L or R from row `first` on: the next, or one `ahead` of that.
  [[nodiscard]] Block next_left(Index first, Index ahead = 0) const;
  [[nodiscard]] Block next_right(Index first, Index ahead = 0) const;
  /// Takes the next columns into Â. Then only the part from (row, column) on will be asked for.
  void advance(Index columns, Index row, Index column);

  // These two are collective. Their result lasts until either is called again.

  [[nodiscard]] Block first_column(Corner corner);
  [[nodiscard]] Block multiply(Corner corner, Block v);

 private:
  [[nodiscard]] Term term(Corner corner) const;
  void update(Index row, Index column);

  Mesh& mesh_;
  Matrix a_;
  bool hermitian_;
  Index count_ = 0;
  bool backward_ = false;
  Workspace workspace_;
  Block left_;
  Block right_;
  Block own_rows_;  ///< their numbers in A
  Block own_columns_;
  Block own_left_;  ///< those rows of L
  Block own_right_;
  Block result_;
  Block row_sums_;
  Block column_sums_;
  Block dots_;
};

}  // namespace corbel::cyclic::spectral
