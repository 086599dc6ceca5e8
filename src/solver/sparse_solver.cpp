// The public phases: their order, their timing, and the translation of failures.
#include <corbel/sparse_solver.hpp>

#include <limits>
#include <new>
#include <optional>
#include <stdexcept>

#include <fmt/core.h>

#include "core/stopwatch.hpp"
#include "solver/checked_solve.hpp"
#include "solver/journal.hpp"
#include "solver/kind.hpp"
#include "solver/properties.hpp"

namespace corbel {
namespace {

/// Runs a public call. Copying an exception allocates nothing, so the one for exhausted memory is
/// made beforehand.
template <class Call>
auto guarded(Call&& call) {
  static const MemoryError exhausted(
      "the host ran out of memory; free some, or use mixed precision, which halves the factors");
  try {
    return call();
  } catch (const Error& error) {
    write_log_line(LogLevel::error, error.what());
    throw;
  } catch (const std::bad_alloc&) {
    write_log_line(LogLevel::error, exhausted.what());
    throw MemoryError(exhausted);
  }
}

template <class T>
SparseView<T> view_of_square(const SparseMatrix<T>& a) {
  if (a.rows != a.columns) {
    throw InputError(fmt::format("the matrix is {} x {}, but only a square one can be factored",
                                 a.rows, a.columns));
  }
  return {{Format::csr, a.rows, a.offsets, a.indices}, a.values};
}

}  // namespace

template <Scalar T>
class SparseSolver<T>::Implementation {
 public:
  explicit Implementation(Options options)
      : settings_(std::move(options), std::numeric_limits<RealOf<T>>::epsilon()) {}

  /// Spares a caller who will factor at once an analysis in vain.
  void require_device() const {
    if (settings_.device != Device::gpu) return;
    const cuda::GpuSearch search = cuda::find_gpu();
    if (!search.gpu) throw DeviceError("a GPU was requested, but " + search.reason);
  }

  void analyse(const SparseView<T>& a) {
    const Stopwatch stopwatch;
    ladder_.reset();
    system_.reset();
    report_ = {};
    report_.precision = settings_.precision;
    system_.emplace(a, settings_, report_);
    ladder_.emplace(*system_, settings_, report_);
    report_.seconds.analysis = stopwatch.seconds();
  }

  void factor(std::span<const T> values, Start start) {
    const Stopwatch stopwatch;
    ladder().factor(values, start);
    record_peak();
    report_.seconds.factor = stopwatch.seconds();
  }

  void solve(DenseView<const T> b, DenseView<T> x, Operation operation) {
    const Stopwatch stopwatch;
    Ladder<T>& rungs = ladder();
    solve_checked(*system_, rungs, settings_, report_, operation, b, x);
    record_peak();
    report_.seconds.solve = stopwatch.seconds();
  }

  Inertia inertia() {
    ladder().ensure_factors();
    if (!report_.inertia) ladder().make_exact();
    if (report_.inertia) return *report_.inertia;
    throw InputError(fmt::format(
        "only a real symmetric or a Hermitian matrix has an inertia, and this one is {}{}",
        report_.kind == Kind::symmetric ? "complex " : "", to_string(report_.kind)));
  }

  LogDeterminant<T> log_determinant() {
    ladder().make_exact();
    if (report_.rank_deficiency > 0) return {T(0), -std::numeric_limits<double>::infinity()};
    return report_.n == 0 ? LogDeterminant<T>{} : log_determinant_of(*system_);
  }

  double condition_estimate() {
    ladder().make_exact();
    ladder().examine();
    if (report_.rank_deficiency > 0) return std::numeric_limits<double>::infinity();
    return report_.n == 0 ? 1 : estimate_condition(*system_);
  }

  [[nodiscard]] const Report& report() const { return report_; }

 private:
  Ladder<T>& ladder() {
    if (!ladder_) throw InputError("there is no pattern; a call of analyse must succeed first");
    return *ladder_;
  }

  void record_peak() {
    if (report_.n > 0) report_.peak_bytes = system_->workbench().executor->peak_bytes();
  }

  Settings settings_;
  Report report_;
  std::optional<System<T>> system_;
  std::optional<Ladder<T>> ladder_;
};

template <Scalar T>
SparseSolver<T>::SparseSolver(Options options)
    : implementation_(
          guarded([&] { return std::make_unique<Implementation>(std::move(options)); })) {}

template <Scalar T>
SparseSolver<T>::SparseSolver(const SparseView<T>& a, Options options)
    : SparseSolver(std::move(options)) {
  guarded([&] {
    implementation().require_device();
    implementation().analyse(a);
    implementation().factor(a.values, Start::as_analysed);
  });
}

template <Scalar T>
SparseSolver<T>::SparseSolver(const SparseMatrix<T>& a, Options options)
    : SparseSolver(guarded([&] { return view_of_square(a); }), std::move(options)) {}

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
  guarded([&] { implementation().analyse(a); });
}

template <Scalar T>
void SparseSolver<T>::analyse(const SparseMatrix<T>& a) {
  guarded([&] { implementation().analyse(view_of_square(a)); });
}

template <Scalar T>
void SparseSolver<T>::factor(std::span<const T> values) {
  guarded([&] { implementation().factor(values, Start::afresh); });
}

template <Scalar T>
void SparseSolver<T>::refactor(std::span<const T> values) {
  guarded([&] { implementation().factor(values, Start::continued); });
}

template <Scalar T>
void SparseSolver<T>::solve(DenseView<const T> b, DenseView<T> x, Operation operation) {
  guarded([&] { implementation().solve(b, x, operation); });
}

template <Scalar T>
std::vector<T> SparseSolver<T>::solve(std::span<const T> b, Operation operation) {
  return guarded([&] {
    std::vector<T> x(b.size());
    implementation().solve({b.data(), std::ssize(b)}, {x.data(), std::ssize(x)}, operation);
    return x;
  });
}

template <Scalar T>
Inertia SparseSolver<T>::inertia() {
  return guarded([&] { return implementation().inertia(); });
}

template <Scalar T>
LogDeterminant<T> SparseSolver<T>::log_determinant() {
  return guarded([&] { return implementation().log_determinant(); });
}

template <Scalar T>
double SparseSolver<T>::condition_estimate() {
  return guarded([&] { return implementation().condition_estimate(); });
}

template <Scalar T>
const Report& SparseSolver<T>::report() const {
  return implementation().report();
}

#define INSTANTIATE(T) template class SparseSolver<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
