// The sparse direct solver on several ranks, with a CPU or a GPU each.
#pragma once

#include <corbel/communicator.hpp>
#include <corbel/error.hpp>
#include <corbel/factorization.hpp>
#include <corbel/matrix.hpp>
#include <corbel/options.hpp>
#include <corbel/report.hpp>

#include <cstdint>
#include <memory>
#include <span>

namespace corbel {

/// Consecutive rows of a matrix, counted from 0 whatever the pattern's base.
struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// What it means if several ranks give the same row of A or of b.
enum class Overlap {
  refused,  ///< a mistake, and so an InputError
  summed,   ///< each gives a part, as finite elements do at the boundaries of their domains
};

/// A SparseSolver whose matrix and factors are shared out among ranks; what is not said here is as
/// there. All ranks make the same calls, but for the `const` ones and the setters. They get the
/// same results and report, and a failure on one throws the same error on all.
template <Scalar T>
class DistributedSolver {
 public:
  /// The options must agree, but for `threads`, `memory_limit`, `stream`, `allocator`, `progress`
  /// and `interrupt`. `schur_rows` and `devices` must be empty: a rank uses its current GPU.
  explicit DistributedSolver(Communicator communicator, Options options = {},
                             Overlap overlap = Overlap::refused);
  DistributedSolver(DistributedSolver&&) noexcept;
  DistributedSolver& operator=(DistributedSolver&&) noexcept;
  ~DistributedSolver();

  /// `a` holds the entries of this rank's `rows`. Its n and its indices are those of the whole
  /// matrix, but CSR has only `rows.count + 1` offsets, from the base. The ranges must cover all
  /// rows, in any order of the ranks. A rank with no rows may pass an empty view.
  void analyse(const SparseView<T>& a, RowRange rows);
  /// One rank passes the whole matrix, and the others an empty view.
  void analyse(const SparseView<T>& a);

  /// Each rank passes the values of the entries that it gave to `analyse`.
  void factor(std::span<const T> values);
  void refactor(std::span<const T> values);

  /// `b` and `x` hold the rows that this rank gave of A, and may be the same array. A rank with no
  /// rows may pass empty views.
  void solve(DenseView<const T> b, DenseView<T> x, Operation operation = Operation::none);
  /// `b` and `x` hold consecutive rows, from `b_first` and from `x_first`. The ranks must give all
  /// rows of b, and may each ask for any rows of x.
  void solve(DenseView<const T> b, std::int64_t b_first, DenseView<T> x, std::int64_t x_first,
             Operation operation = Operation::none);

  [[nodiscard]] Inertia inertia();
  [[nodiscard]] LogDeterminant<T> log_determinant();
  [[nodiscard]] double condition_estimate();

  [[nodiscard]] const Report& report() const;
  /// Of this rank, like the next.
  [[nodiscard]] MemoryEstimate memory_estimate() const;
  [[nodiscard]] std::int64_t device_minimum() const;
  [[nodiscard]] EliminationOrder elimination_order() const;

  void set_stream(CUstream_st* stream);
  /// It must be the same on all ranks by the next solve.
  void set_tolerance(double tolerance);

 private:
  class Implementation;
  [[nodiscard]] Implementation& implementation() const;

  std::unique_ptr<Implementation> implementation_;
};

}  // namespace corbel
