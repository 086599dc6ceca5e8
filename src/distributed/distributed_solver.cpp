// The public calls of the solver on several ranks.
#include <corbel/distributed_solver.hpp>

#include <functional>

#include "distributed/phases.hpp"
#include "distributed/ranges.hpp"
#include "solver/public_call.hpp"

namespace corbel {

template <Scalar T>
class DistributedSolver<T>::Implementation : public distributed::RankPhases<T> {
 public:
  using distributed::RankPhases<T>::RankPhases;
};

template <Scalar T>
DistributedSolver<T>::DistributedSolver(Communicator communicator, Options options,
                                        Overlap overlap) {
  const auto start = [&] {
    implementation_ = std::make_unique<Implementation>(communicator, std::move(options), overlap);
  };
  const auto together = [&] { communicator.together(std::cref(start)); };
  guarded(std::cref(together));
}

template <Scalar T>
DistributedSolver<T>::DistributedSolver(DistributedSolver&&) noexcept = default;
template <Scalar T>
DistributedSolver<T>& DistributedSolver<T>::operator=(DistributedSolver&&) noexcept = default;
template <Scalar T>
DistributedSolver<T>::~DistributedSolver() = default;

template <Scalar T>
auto DistributedSolver<T>::implementation() const -> Implementation& {
  if (!implementation_) throw InputError("this solver has been moved from; use the new one");
  return *implementation_;
}

template <Scalar T>
void DistributedSolver<T>::analyse(const SparseView<T>& a, RowRange rows) {
  implementation().analyse(a, rows);
}

template <Scalar T>
void DistributedSolver<T>::analyse(const SparseView<T>& a) {
  implementation().analyse(a, distributed::all_rows_or_none(a.pattern));
}

template <Scalar T>
void DistributedSolver<T>::factor(std::span<const T> values) {
  implementation().factor(values, Start::afresh);
}

template <Scalar T>
void DistributedSolver<T>::refactor(std::span<const T> values) {
  implementation().factor(values, Start::continued);
}

template <Scalar T>
void DistributedSolver<T>::solve(DenseView<const T> b, DenseView<T> x, Operation operation) {
  implementation().solve({b}, {x}, true, operation);
}

template <Scalar T>
void DistributedSolver<T>::solve(DenseView<const T> b, std::int64_t b_first, DenseView<T> x,
                                 std::int64_t x_first, Operation operation) {
  implementation().solve({b, b_first}, {x, x_first}, false, operation);
}

template <Scalar T>
Inertia DistributedSolver<T>::inertia() {
  return implementation().inertia();
}

template <Scalar T>
LogDeterminant<T> DistributedSolver<T>::log_determinant() {
  return implementation().log_determinant();
}

template <Scalar T>
double DistributedSolver<T>::condition_estimate() {
  return implementation().condition_estimate();
}

template <Scalar T>
const Report& DistributedSolver<T>::report() const {
  return implementation().report();
}

template <Scalar T>
MemoryEstimate DistributedSolver<T>::memory_estimate() const {
  MemoryEstimate estimate;
  guarded([&] { estimate = implementation().memory_estimate(); });
  return estimate;
}

template <Scalar T>
std::int64_t DistributedSolver<T>::device_minimum() const {
  std::int64_t bytes = 0;
  guarded([&] { bytes = implementation().device_minimum(); });
  return bytes;
}

template <Scalar T>
EliminationOrder DistributedSolver<T>::elimination_order() const {
  EliminationOrder order;
  guarded([&] { order = implementation().elimination_order(); });
  return order;
}

template <Scalar T>
void DistributedSolver<T>::set_stream(CUstream_st* stream) {
  implementation().settings().stream = stream;
}

template <Scalar T>
void DistributedSolver<T>::set_tolerance(double tolerance) {
  guarded([&] { implementation().settings().set_tolerance(tolerance); });
}

#define INSTANTIATE(T) template class DistributedSolver<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
