// The public calls: each is traced, can be interrupted, and fails only with an Error.
#include <corbel/sparse_solver.hpp>

#include <functional>
#include <optional>

#include <fmt/core.h>

#include "solver/device_team.hpp"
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
  explicit Implementation(Options options) : Phases<T>(std::move(options)) {
    if (!this->settings().devices.empty()) team_ = make_device_team<T>(this->settings());
  }

  /// For work that needs the whole of the factors on one device.
  template <class Call>
  void call(const char* name, Call&& work) {
    run(name, [&] { work(alone(name)); });
  }

  /// For work that a team of devices can do too.
  template <class Call>
  void call_any(const char* name, Call&& work) {
    run(name, [&] { team_ ? work(*team_) : work(*this); });
  }

  template <class Call>
  auto ask(const char* name, Call&& question) {
    std::optional<decltype(question(*this))> answer;
    call(name, [&](auto& phases) { answer = question(phases); });
    return std::move(answer).value();
  }

  template <class Call>
  auto ask_any(const char* name, Call&& question) {
    std::optional<decltype(question(*this))> answer;
    call_any(name, [&](auto& phases) { answer = question(phases); });
    return std::move(answer).value();
  }

  Phases<T>& alone(std::string_view name) {
    if (!team_) return *this;
    throw InputError(
        fmt::format("\"{}\" needs a solver on one device; leave Options::devices empty",
                    name.substr(name.find(' ') + 1)));
  }

  [[nodiscard]] const Report& any_report() const {
    return team_ ? team_->report() : this->report();
  }

 private:
  template <class Work>
  void run(const char* name, const Work& work) {
    // A copy in a std::function might allocate, outside the guard.
    run_public_call(name, this->settings(), std::cref(work));
  }

  std::unique_ptr<DeviceTeam<T>> team_;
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
  implementation().call_any("corbel: analyse and factor", [&](auto& phases) {
    implementation().require_device();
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
  implementation().call_any("corbel: analyse", [&](auto& phases) { phases.analyse(a); });
}

template <Scalar T>
void SparseSolver<T>::analyse(const SparseMatrix<T>& a) {
  analyse(view_of_square(a));
}

template <Scalar T>
void SparseSolver<T>::analyse_like(const SparseSolver& other) {
  implementation().call("corbel: analyse like", [&](auto& phases) {
    phases.analyse_like(other.implementation().alone("corbel: analyse like"));
  });
}

template <Scalar T>
void SparseSolver<T>::factor(std::span<const T> values) {
  implementation().call_any("corbel: factor",
                            [&](auto& phases) { phases.factor(values, Start::afresh); });
}

template <Scalar T>
void SparseSolver<T>::refactor(std::span<const T> values) {
  implementation().call_any("corbel: refactor",
                            [&](auto& phases) { phases.factor(values, Start::continued); });
}

template <Scalar T>
void SparseSolver<T>::solve(DenseView<const T> b, DenseView<T> x, Operation operation) {
  implementation().call_any("corbel: solve", [&](auto& phases) { phases.solve(b, x, operation); });
}

template <Scalar T>
std::vector<T> SparseSolver<T>::solve(std::span<const T> b, Operation operation) {
  return implementation().ask_any("corbel: solve", [&](auto& phases) {
    std::vector<T> x(b.size());
    phases.solve({b.data(), std::ssize(b)}, {x.data(), std::ssize(x)}, operation);
    return x;
  });
}

template <Scalar T>
Inertia SparseSolver<T>::inertia() {
  return implementation().ask_any("corbel: inertia",
                                  [&](auto& phases) { return phases.inertia(); });
}

template <Scalar T>
LogDeterminant<T> SparseSolver<T>::log_determinant() {
  return implementation().ask_any("corbel: determinant",
                                  [&](auto& phases) { return phases.log_determinant(); });
}

template <Scalar T>
double SparseSolver<T>::condition_estimate() {
  return implementation().ask_any("corbel: condition estimate",
                                  [&](auto& phases) { return phases.condition_estimate(); });
}

template <Scalar T>
const Report& SparseSolver<T>::report() const {
  return implementation().any_report();
}

template <Scalar T>
MemoryEstimate SparseSolver<T>::memory_estimate() const {
  return implementation().ask_any("corbel: memory estimate",
                                  [&](auto& phases) { return phases.memory_estimate(); });
}

template <Scalar T>
std::int64_t SparseSolver<T>::device_minimum() const {
  return implementation().ask_any("corbel: device minimum",
                                  [&](auto& phases) { return phases.device_minimum(); });
}

template <Scalar T>
EliminationOrder SparseSolver<T>::elimination_order() const {
  return implementation().ask_any("corbel: elimination order",
                                  [&](auto& phases) { return phases.elimination_order(); });
}

template <Scalar T>
std::vector<RankEstimate> SparseSolver<T>::estimate_ranks(int ranks) const {
  return implementation().ask("corbel: estimate ranks",
                              [&](auto& phases) { return phases.estimate_ranks(ranks); });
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
