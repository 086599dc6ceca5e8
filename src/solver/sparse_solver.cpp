// The public calls: each is traced, can be interrupted, and fails only with an Error.
#include <corbel/sparse_solver.hpp>

#include <functional>
#include <optional>

#include <fmt/core.h>

#include "solver/phases.hpp"
#include "solver/public_call.hpp"

namespace corbel {
namespace {

template <class T>
SparseView<T> view_of_square(const SparseMatrix<T>& a) {
  if (a.rows != a.columns) {
    guarded([&] {
      throw InputError(fmt::format("the matrix is {} x {}, but only a square one can be factored",
                                   a.rows, a.columns));
    });
  }
  return {{Format::csr, a.rows, a.offsets, a.indices}, a.values};
}

}  // namespace

template <Scalar T>
class SparseSolver<T>::Implementation : public Phases<T> {
 public:
  using Phases<T>::Phases;

  template <class Call>
  void call(const char* name, Call&& work) {
    const auto bound = [&] { work(*this); };
    // A copy in a std::function might allocate, outside the guard.
    run_public_call(name, this->settings(), std::cref(bound));
  }

  template <class Call>
  auto ask(const char* name, Call&& question) {
    std::optional<decltype(question(*this))> answer;
    call(name, [&](auto& phases) { answer = question(phases); });
    return std::move(answer).value();
  }
};

template <Scalar T>
SparseSolver<T>::SparseSolver(Options options) {
  const auto start = [&] {
    implementation_ = std::make_unique<Implementation>(std::move(options));
  };
  guarded(std::cref(start));
}

template <Scalar T>
SparseSolver<T>::SparseSolver(const SparseView<T>& a, Options options)
    : SparseSolver(std::move(options)) {
  implementation().call("corbel: analyse and factor", [&](auto& phases) {
    phases.require_device();
    phases.analyse(a);
    phases.factor(a.values, Start::as_analysed);
  });
}

template <Scalar T>
SparseSolver<T>::SparseSolver(const SparseMatrix<T>& a, Options options)
    : SparseSolver(view_of_square(a), std::move(options)) {}

template <Scalar T>
SparseSolver<T>::SparseSolver(SparseSolver&&) noexcept = default;
template <Scalar T>
SparseSolver<T>& SparseSolver<T>::operator=(SparseSolver&&) noexcept = default;
template <Scalar T>
SparseSolver<T>::~SparseSolver() = default;

template <Scalar T>
auto SparseSolver<T>::implementation() const -> Implementation& {
  if (!implementation_) throw InputError("this solver has been moved from; use the new one");
  return *implementation_;
}

template <Scalar T>
void SparseSolver<T>::analyse(const SparseView<T>& a) {
  implementation().call("corbel: analyse", [&](auto& phases) { phases.analyse(a); });
}

template <Scalar T>
void SparseSolver<T>::analyse(const SparseMatrix<T>& a) {
  analyse(view_of_square(a));
}

template <Scalar T>
void SparseSolver<T>::analyse_like(const SparseSolver& other) {
  implementation().call("corbel: analyse",
                        [&](auto& phases) { phases.analyse_like(other.implementation()); });
}

template <Scalar T>
void SparseSolver<T>::factor(std::span<const T> values) {
  implementation().call("corbel: factor",
                        [&](auto& phases) { phases.factor(values, Start::afresh); });
}

template <Scalar T>
void SparseSolver<T>::refactor(std::span<const T> values) {
  implementation().call("corbel: refactor",
                        [&](auto& phases) { phases.factor(values, Start::continued); });
}

template <Scalar T>
void SparseSolver<T>::solve(DenseView<const T> b, DenseView<T> x, Operation operation) {
  implementation().call("corbel: solve", [&](auto& phases) { phases.solve(b, x, operation); });
}

template <Scalar T>
std::vector<T> SparseSolver<T>::solve(std::span<const T> b, Operation operation) {
  return implementation().ask("corbel: solve", [&](auto& phases) {
    std::vector<T> x(b.size());
    phases.solve({b.data(), std::ssize(b)}, {x.data(), std::ssize(x)}, operation);
    return x;
  });
}

template <Scalar T>
Inertia SparseSolver<T>::inertia() {
  return implementation().ask("corbel: inertia", [&](auto& phases) { return phases.inertia(); });
}

template <Scalar T>
LogDeterminant<T> SparseSolver<T>::log_determinant() {
  return implementation().ask("corbel: determinant",
                              [&](auto& phases) { return phases.log_determinant(); });
}

template <Scalar T>
double SparseSolver<T>::condition_estimate() {
  return implementation().ask("corbel: condition estimate",
                              [&](auto& phases) { return phases.condition_estimate(); });
}

template <Scalar T>
const Report& SparseSolver<T>::report() const {
  return implementation().report();
}

template <Scalar T>
MemoryEstimate SparseSolver<T>::memory_estimate() const {
  return implementation().ask("corbel: memory estimate",
                              [&](auto& phases) { return phases.memory_estimate(); });
}

template <Scalar T>
EliminationOrder SparseSolver<T>::elimination_order() const {
  return implementation().ask("corbel: elimination order",
                              [&](auto& phases) { return phases.elimination_order(); });
}

template <Scalar T>
void SparseSolver<T>::set_stream(CUstream_st* stream) {
  implementation().set_stream(stream);
}

template <Scalar T>
void SparseSolver<T>::set_tolerance(double tolerance) {
  guarded([&] { implementation().settings().set_tolerance(tolerance); });
}

template <Scalar T>
void SparseSolver<T>::schur_complement(DenseView<T> s) {
  implementation().call("corbel: Schur complement",
                        [&](auto& phases) { phases.schur().copy_to(s); });
}

template <Scalar T>
SparseMatrix<T> SparseSolver<T>::sparse_schur_complement() {
  return implementation().ask("corbel: Schur complement",
                              [&](auto& phases) { return phases.schur().sparse(); });
}

template <Scalar T>
SparseMatrix<T> SparseSolver<T>::schur_pattern() const {
  return implementation().ask("corbel: Schur pattern",
                              [&](auto& phases) { return phases.schur_pattern(); });
}

template <Scalar T>
void SparseSolver<T>::condense(DenseView<const T> b, DenseView<T> g, Operation operation) {
  implementation().call("corbel: condense",
                        [&](auto& phases) { phases.schur().condense(operation, b, g); });
}

template <Scalar T>
void SparseSolver<T>::expand(DenseView<const T> b, DenseView<const T> x2, DenseView<T> x,
                             Operation operation) {
  implementation().call("corbel: expand",
                        [&](auto& phases) { phases.schur().expand(operation, b, x2, x); });
}

template <Scalar T>
Factorization<T> SparseSolver<T>::factorization(FactorParts parts) {
  return implementation().ask("corbel: export factors",
                              [&](auto& phases) { return phases.factorization(parts); });
}

template <Scalar T>
void SparseSolver<T>::solve_steps(SolveStep first, SolveStep last, DenseView<const T> b,
                                  DenseView<T> x, Operation operation) {
  implementation().call("corbel: solve steps",
                        [&](auto& phases) { phases.solve_steps(first, last, b, x, operation); });
}

template <Scalar T>
void SparseSolver<T>::refactor_async(std::span<const T> values) {
  implementation().call("corbel: enqueue refactor",
                        [&](auto& phases) { phases.asynchronous().refactor(values); });
}

template <Scalar T>
void SparseSolver<T>::solve_async(DenseView<const T> b, DenseView<T> x, Operation operation) {
  implementation().call("corbel: enqueue solve",
                        [&](auto& phases) { phases.asynchronous().solve(operation, b, x); });
}

template <Scalar T>
AsyncStatus SparseSolver<T>::async_status() {
  return implementation().ask("corbel: fetch status",
                              [&](auto& phases) { return phases.asynchronous().take_status(); });
}

template <Scalar T>
std::int64_t SparseSolver<T>::generation() const {
  return implementation().generation();
}

#define INSTANTIATE(T) template class SparseSolver<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
