// The sparse direct solver.
#pragma once

#include <corbel/error.hpp>
#include <corbel/matrix.hpp>
#include <corbel/options.hpp>
#include <corbel/report.hpp>

#include <memory>
#include <span>
#include <vector>

namespace corbel {

/// Solves A X = B for a sparse square A. Every answer is checked against A: a solve returns a
/// solution within the tolerance, or throws. The solver copies what it needs, so the caller may
/// free its arrays after any call. Use one solver from one thread at a time.
template <Scalar T>
class SparseSolver {
 public:
  explicit SparseSolver(Options options = {});
  /// Analyses and factors.
  explicit SparseSolver(const SparseView<T>& a, Options options = {});
  explicit SparseSolver(const SparseMatrix<T>& a, Options options = {});
  SparseSolver(SparseSolver&&) noexcept;
  SparseSolver& operator=(SparseSolver&&) noexcept;
  ~SparseSolver();

  /// Orders the matrix and plans its factorization. `a.values` may be empty.
  void analyse(const SparseView<T>& a);
  void analyse(const SparseMatrix<T>& a);

  /// Factors the analysed pattern with these values, starting from the fastest method.
  void factor(std::span<const T> values);
  /// Factors new values with the method that the last ones needed.
  void refactor(std::span<const T> values);

  /// Solves op(A) x = b. `x` may be the same array as `b`.
  void solve(DenseView<const T> b, DenseView<T> x, Operation operation = Operation::none);
  [[nodiscard]] std::vector<T> solve(std::span<const T> b, Operation operation = Operation::none);

  /// The inertia of a real symmetric or Hermitian matrix. Factors again if pivots were perturbed.
  [[nodiscard]] Inertia inertia();
  /// Factors again if pivots were perturbed.
  [[nodiscard]] LogDeterminant<T> log_determinant();
  /// An estimate of ‖A‖₁ ‖A⁻¹‖₁.
  [[nodiscard]] double condition_estimate();

  [[nodiscard]] const Report& report() const;

 private:
  class Implementation;
  [[nodiscard]] Implementation& implementation() const;

  std::unique_ptr<Implementation> implementation_;
};

}  // namespace corbel
