// The public calls of a batch. They only drop the scalar type.
#include <corbel/batch_solver.hpp>

#include <limits>

#include "batch/phases.hpp"
#include "numeric/cuda/executor.hpp"
#include "solver/public_call.hpp"

namespace corbel {
namespace {

/// Nothing that came as constant is written.
template <class T>
AnyColumns untyped(DenseView<T> view) {
  return {const_cast<std::remove_const_t<T>*>(view.data), view.rows, view.columns, view.stride};
}

template <class T>
AnyColumns untyped(std::span<const T> values) {
  return untyped(DenseView<const T>{values.data(), std::ssize(values)});
}

template <class T>
AnyColumns untyped(const SparseView<T>& a) {
  return untyped(a.values);
}

/// A list as long as one of the caller's.
template <class Element>
std::vector<Element> list_like(const void* list, std::size_t length) {
  std::vector<Element> result;
  guarded([&] {
    if (length > 0 && (list == nullptr || cuda::is_device_memory(list))) {
      throw InputError("a list of the members' views is not in host memory; copy it there");
    }
    result.resize(length);
  });
  return result;
}

template <class View>
std::vector<AnyColumns> untyped_list(std::span<const View> views) {
  std::vector<AnyColumns> list = list_like<AnyColumns>(views.data(), views.size());
  for (std::size_t m = 0; m < views.size(); ++m) list[m] = untyped(views[m]);
  return list;
}

}  // namespace

template <Scalar T>
class BatchSolver<T>::Implementation : public BatchPhases {
  using BatchPhases::BatchPhases;
};

template <Scalar T>
BatchSolver<T>::BatchSolver(Options options) {
  guarded([&] {
    implementation_ = std::make_unique<Implementation>(
        Settings(std::move(options), std::numeric_limits<RealOf<T>>::epsilon()), scalar_type<T>);
  });
}

template <Scalar T>
BatchSolver<T>::BatchSolver(BatchSolver&&) noexcept = default;
template <Scalar T>
BatchSolver<T>& BatchSolver<T>::operator=(BatchSolver&&) noexcept = default;
template <Scalar T>
BatchSolver<T>::~BatchSolver() = default;

template <Scalar T>
auto BatchSolver<T>::implementation() const -> Implementation& {
  if (!implementation_) throw InputError("this solver has been moved from; use the new one");
  return *implementation_;
}

template <Scalar T>
void BatchSolver<T>::analyse(const SparseView<T>& a, std::int64_t members) {
  const AnyColumns values = untyped(a.values);
  implementation().analyse({&a.pattern, 1}, {&values, 1}, members);
}

template <Scalar T>
void BatchSolver<T>::analyse(std::span<const SparseView<T>> members) {
  std::vector<SparsePattern> patterns = list_like<SparsePattern>(members.data(), members.size());
  for (std::size_t m = 0; m < members.size(); ++m) patterns[m] = members[m].pattern;
  implementation().analyse(patterns, untyped_list(members), std::ssize(members));
}

template <Scalar T>
void BatchSolver<T>::set_active(std::span<const std::uint8_t> mask) {
  implementation().set_active(mask);
}

template <Scalar T>
void BatchSolver<T>::factor(std::span<const T> values) {
  implementation().factor(untyped(values), true);
}

template <Scalar T>
void BatchSolver<T>::factor(std::span<const std::span<const T>> values) {
  implementation().factor(untyped_list(values), true);
}

template <Scalar T>
void BatchSolver<T>::refactor(std::span<const T> values) {
  implementation().factor(untyped(values), false);
}

template <Scalar T>
void BatchSolver<T>::refactor(std::span<const std::span<const T>> values) {
  implementation().factor(untyped_list(values), false);
}

template <Scalar T>
void BatchSolver<T>::solve(DenseView<const T> b, DenseView<T> x, Operation operation) {
  implementation().solve(untyped(b), untyped(x), operation);
}

template <Scalar T>
void BatchSolver<T>::solve(std::span<const DenseView<const T>> b, std::span<const DenseView<T>> x,
                           Operation operation) {
  implementation().solve(untyped_list(b), untyped_list(x), operation);
}

template <Scalar T>
std::vector<T> BatchSolver<T>::solve(std::span<const T> b, Operation operation) {
  std::vector<T> x;
  guarded([&] { x.resize(b.size()); });
  implementation().solve(untyped(b), untyped(std::span<const T>(x)), operation);
  return x;
}

template <Scalar T>
std::int64_t BatchSolver<T>::size() const {
  return implementation().size();
}

template <Scalar T>
Outcome BatchSolver<T>::outcome(std::int64_t member) const {
  return implementation().outcome(member);
}

template <Scalar T>
Report BatchSolver<T>::report(std::int64_t member) const {
  return implementation().report(member);
}

template <Scalar T>
Report BatchSolver<T>::report() const {
  return implementation().report();
}

template <Scalar T>
MemoryEstimate BatchSolver<T>::memory_estimate() const {
  return implementation().memory_estimate();
}

template <Scalar T>
Inertia BatchSolver<T>::inertia(std::int64_t member) {
  return implementation().inertia(member);
}

template <Scalar T>
SparseSolver<T>& BatchSolver<T>::solver(std::int64_t member) {
  return std::get<SparseSolver<T>>(implementation().solver(member));
}

template <Scalar T>
void BatchSolver<T>::set_stream(CUstream_st* stream) {
  implementation().set_stream(stream);
}

template <Scalar T>
void BatchSolver<T>::set_tolerance(double tolerance) {
  implementation().set_tolerance(tolerance);
}

template <Scalar T>
void BatchSolver<T>::refactor_async(std::span<const T> values) {
  implementation().refactor_async(untyped(values));
}

template <Scalar T>
void BatchSolver<T>::solve_async(DenseView<const T> b, DenseView<T> x, Operation operation) {
  implementation().solve_async(untyped(b), untyped(x), operation);
}

template <Scalar T>
AsyncStatus BatchSolver<T>::async_status() {
  return implementation().async_status();
}

template <Scalar T>
std::int64_t BatchSolver<T>::generation() const {
  return implementation().generation();
}

#define INSTANTIATE(T) template class BatchSolver<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
