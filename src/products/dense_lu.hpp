// The LU factors of a scaled dense matrix on one back end, and solves with them.
#pragma once

#include "products/engine.hpp"

namespace corbel::products {

class DenseLu {
 public:
  /// Factors diag(row_scales) A diag(column_scales) in f32 or f64. A is in the engine's memory. For
  /// f32 on a GPU, the factors' entries must stay within the range of f16.
  DenseLu(Engine& engine, const MatmulInput& a, std::span<const double> row_scales,
          std::span<const double> column_scales, Element type);

  /// Solves the scaled system for each column of a host matrix without gaps, in place.
  void solve(DenseView<double> x);

 private:
  /// The columns [begin, end), which all columns before them have updated.
  void factor(Index begin, Index end);
  /// X = T⁻¹ X, where T is a triangle of the diagonal block that starts at `first`.
  void solve_triangle(Index first, bool upper, const MatmulOutput& x);
  /// C -= A B.
  void subtract_product(const MatmulInput& a, const MatmulInput& b, const MatmulOutput& c);

  Engine& engine_;
  Workspace factors_;
  Workspace vectors_;
  Lu lu_;
  std::vector<Index> order_;
  Arithmetic arithmetic_;
};

}  // namespace corbel::products
