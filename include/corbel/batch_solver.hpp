// Many sparse systems, factored and solved together.
#pragma once

#include <corbel/sparse_solver.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace corbel {

/// Some members of a batch failed, and all the others were finished. `status()` is that of the
/// first, and BatchSolver::outcome tells of each.
class BatchError : public Error {
 public:
  using Error::Error;
};

/// How one member fared in the last factorization or solve that it took part in.
struct Outcome {
  Status status = Status::ok;
  std::string message{};  ///< empty with Status::ok
};

/// Solves Aₘ Xₘ = Bₘ for each member m of a batch, with the promises of SparseSolver for each. A
/// call in which members fail finishes all the others, and then throws BatchError. Any other
/// exception concerns the whole batch. The options hold for every member. Numbers and indices may
/// be in host or device memory; lists of views, and the mask, are in host memory.
template <Scalar T>
class BatchSolver {
 public:
  explicit BatchSolver(Options options = {});
  BatchSolver(BatchSolver&&) noexcept;
  BatchSolver& operator=(BatchSolver&&) noexcept;
  ~BatchSolver();

  /// A uniform batch: `members` matrices with one pattern. `a.values` are those of one typical
  /// member, or empty.
  void analyse(const SparseView<T>& a, std::int64_t members);
  /// A non-uniform batch. Values may be empty.
  void analyse(std::span<const SparseView<T>> members);

  /// Later calls pass over the members whose byte is zero: their operands are neither read nor
  /// written, and they keep their factors. An empty mask, like `analyse`, makes all active.
  void set_active(std::span<const std::uint8_t> mask);

  /// Factors, starting from the fastest method. `values` holds one member's after another.
  void factor(std::span<const T> values);
  void factor(std::span<const std::span<const T>> values);
  /// Factors new values, each member by the method that its last ones needed.
  void refactor(std::span<const T> values);
  void refactor(std::span<const std::span<const T>> values);

  /// Solves op(Aₘ) xₘ = bₘ. Members of one size may lie side by side: with k right-hand sides each,
  /// member m has the columns from m k on. Or b has the rows of one member after another. `x` may
  /// be `b`; if it is not, a member that fails gets NaN.
  void solve(DenseView<const T> b, DenseView<T> x, Operation operation = Operation::none);
  /// The same with a view for each member, of any number of columns.
  void solve(std::span<const DenseView<const T>> b, std::span<const DenseView<T>> x,
             Operation operation = Operation::none);
  /// One right-hand side for each member, one after another.
  [[nodiscard]] std::vector<T> solve(std::span<const T> b, Operation operation = Operation::none);

  /// The number of members.
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] Outcome outcome(std::int64_t member) const;
  [[nodiscard]] Report report(std::int64_t member) const;
  /// Of the whole batch: sums of the members' counts, and the largest of their errors.
  [[nodiscard]] Report report() const;
  /// Of the whole batch, while no member needs a safer method. Known after analysis.
  [[nodiscard]] MemoryEstimate memory_estimate() const;

  /// As SparseSolver::inertia.
  [[nodiscard]] Inertia inertia(std::int64_t member);
  /// Gives a member a solver of its own, with any values that it has factored, for whatever else a
  /// SparseSolver can tell. The reference lasts until the next `analyse` or `factor`. Give the
  /// member new values only through the batch, and ask again after asynchronous calls.
  [[nodiscard]] SparseSolver<T>& solver(std::int64_t member);

  // These are as in SparseSolver. Each active member must have been factored before any
  // asynchronous call, and the status is the worst of any member.

  void set_stream(CUstream_st* stream);
  void set_tolerance(double tolerance);
  void refactor_async(std::span<const T> values);
  void solve_async(DenseView<const T> b, DenseView<T> x, Operation operation = Operation::none);
  [[nodiscard]] AsyncStatus async_status();
  [[nodiscard]] std::int64_t generation() const;

 private:
  class Implementation;
  [[nodiscard]] Implementation& implementation() const;

  std::unique_ptr<Implementation> implementation_;
};

}  // namespace corbel
