// The sparse direct solver.
#pragma once

#include <corbel/error.hpp>
#include <corbel/factorization.hpp>
#include <corbel/matrix.hpp>
#include <corbel/options.hpp>
#include <corbel/report.hpp>

#include <cstdint>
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
  /// Shares the analysis of another solver, which it only reads. The two must agree in `kind`,
  /// `ordering`, `permutation`, `regularization` and `schur_rows`.
  void analyse_like(const SparseSolver& other);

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
  /// Known after analysis, like the next.
  [[nodiscard]] MemoryEstimate memory_estimate() const;
  /// The smallest Options::memory_limit that a GPU can work under; 0 if the CPU factors.
  [[nodiscard]] std::int64_t device_minimum() const;
  /// The planned order, matching included. Pivoting may depart from it.
  [[nodiscard]] EliminationOrder elimination_order() const;
  /// What each of so many ranks would spend on this matrix, in a DistributedSolver with these
  /// options. Needs only the analysis, and no GPU even with Device::gpu.
  [[nodiscard]] std::vector<RankEstimate> estimate_ranks(int ranks) const;

  /// Orders later device work on this stream. The caller orders it after the earlier one.
  void set_stream(CUstream_st* stream);
  void set_tolerance(double tolerance);

  // The Schur complement S = A₂₂ - A₂₁ A₁₁⁻¹ A₁₂, where 2 is Options::schur_rows and 1 is the rest.
  // `factor` then factors A₁₁ alone. These throw SingularError or AccuracyError if A₁₁ is singular,
  // or too nearly so. `solve` and the properties above still concern the whole of A.

  /// Both triangles, into host or device memory.
  void schur_complement(DenseView<T> s);
  /// The entries of `schur_pattern`.
  [[nodiscard]] SparseMatrix<T> sparse_schur_complement();
  /// The entries of S that A's pattern can fill, with no values. Known after analysis.
  [[nodiscard]] SparseMatrix<T> schur_pattern() const;
  /// The right-hand side of op(S) x₂ = g, for op(A) x = b. Checked.
  void condense(DenseView<const T> b, DenseView<T> g, Operation operation = Operation::none);
  /// The whole of x, given x₂. Checked. `x` may be the same array as `b`.
  void expand(DenseView<const T> b, DenseView<const T> x2, DenseView<T> x,
              Operation operation = Operation::none);

  // The factors themselves. Both calls factor again if the factors are perturbed or narrower than
  // T.

  [[nodiscard]] Factorization<T> factorization(FactorParts parts = FactorParts::all);
  /// Applies the steps from `first` to `last` to b, with no check. `x` may be the same array as
  /// `b`. Throws SingularError for a singular matrix.
  void solve_steps(SolveStep first, SolveStep last, DenseView<const T> b, DenseView<T> x,
                   Operation operation = Operation::none);

  // Asynchronous work, by the method that the last synchronous factorization arrived at. With
  // arrays in device memory these two only enqueue, and after one like call they can be captured in
  // a CUDA graph. Their answers count for nothing until `async_status` says `ok`.

  void refactor_async(std::span<const T> values);
  void solve_async(DenseView<const T> b, DenseView<T> x, Operation operation = Operation::none);
  /// Waits for the stream, and starts a new record.
  [[nodiscard]] AsyncStatus async_status();
  /// A captured graph may be replayed for as long as this number stays the same.
  [[nodiscard]] std::int64_t generation() const;

 private:
  class Implementation;
  [[nodiscard]] Implementation& implementation() const;

  std::unique_ptr<Implementation> implementation_;
};

}  // namespace corbel
