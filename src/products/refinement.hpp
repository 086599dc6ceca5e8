// Iterative refinement of a dense system. A stays on the back end; vectors are judged on the host.
#pragma once

#include "products/dense_lu.hpp"

namespace corbel::products {

struct Refined {
  /// `ok`, `singular` or `accuracy_not_reached`.
  Status status = Status::ok;
  double backward_error = 0;
  int steps = 0;
};

class DenseSystem {
 public:
  /// Measures and scales A, which is in the engine's memory. Throws InputError if it is not finite,
  /// and SingularError if a row or column is zero.
  DenseSystem(Engine& engine, const MatmulInput& a);

  /// Factors A in f32 or f64, and solves for each column of B. B and X are host matrices without
  /// gaps. It stops at the first columns that fail.
  Refined solve(Element type, DenseView<const double> b, DenseView<double> x, double tolerance);

 private:
  struct Measures {
    double error;         ///< the backward error, row by row
    double scaled_error;  ///< the same for the scaled system
    double scaled_r;      ///< ‖R r‖∞
    double scaled_b;
    double scaled_x;  ///< ‖C⁻¹ x‖∞
  };

  Refined refine(DenseLu& lu, DenseView<const double> b, DenseView<double> x, double tolerance);
  /// Y = alpha op(A) X + beta Y, for host matrices.
  void multiply(Operation operation, Entries entries, double alpha, DenseView<const double> x,
                double beta, double* y);
  [[nodiscard]] std::vector<double> absolute_sums(Operation operation,
                                                  const std::vector<double>& weights);
  [[nodiscard]] Measures measure(const double* b, const double* x, const double* r) const;
  /// Turns residuals into the corrections C⁻¹ A⁻¹ r of the scaled unknowns.
  void correct(DenseLu& lu, DenseView<double> r, const std::vector<Measures>& measures) const;

  Engine& engine_;
  MatmulInput a_;
  Offset n_;
  Workspace x_;
  Workspace y_;
  std::vector<double> row_norms_;
  std::vector<double> row_scales_;     ///< R, in powers of two
  std::vector<double> column_scales_;  ///< C, likewise
  std::vector<double> scaled_norms_;   ///< of the rows of A C
  double scaled_norm_ = 0;             ///< ‖R A C‖∞
};

}  // namespace corbel::products
