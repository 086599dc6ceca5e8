#include "solver/checked_solve.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include <fmt/core.h>

#include "core/given_pattern.hpp"
#include "solver/host_operator.hpp"
#include "solver/journal.hpp"
#include "solver/refinement.hpp"

namespace corbel {
namespace {

/// Right-hand sides are taken this many at a time, which bounds the workspace.
constexpr Offset panel_width = 32;
/// Iteration aims a little below the tolerance, since the caller's own check will round otherwise.
constexpr double aim = 0.9;
/// False pivots add a null vector to x. One this much larger than x shows that b is inconsistent.
constexpr double null_vector_margin = 1e3;

template <class T>
void check_operands(DenseView<const T> b, DenseView<const T> x, Index n) {
  if (b.rows != n || x.rows != n || b.columns != x.columns || b.columns < 0) {
    throw InputError(fmt::format(
        "the matrix has {} rows, but b is {} x {} and x is {} x {}; both need that many rows, and "
        "a column for each right-hand side",
        n, b.rows, b.columns, x.rows, x.columns));
  }
  if (n == 0 || b.columns == 0) return;
  if (b.data == nullptr || x.data == nullptr) throw InputError("b or x is null");
  if (b.columns > 1 && std::min(b.stride, x.stride) < n) {
    throw InputError(fmt::format("b and x have strides {} and {}; both must be at least {}",
                                 b.stride, x.stride, n));
  }
  const bool strides_agree = b.columns == 1 || b.stride == x.stride;
  if (b.data == x.data && strides_agree) return;
  const auto address = [](const T* data) { return reinterpret_cast<std::uintptr_t>(data); };
  if (address(x.data) < address(b.data)) std::swap(b, x);
  const auto distance = static_cast<Offset>((address(x.data) - address(b.data)) / sizeof(T));
  if (distance >= (b.columns - 1) * b.stride + n) return;
  // Two blocks of rows of one larger matrix interleave without meeting.
  if (b.columns > 1 && strides_agree && distance % b.stride >= n &&
      distance % b.stride + n <= b.stride) {
    return;
  }
  throw InputError("b and x overlap; they must be disjoint, or the very same array");
}

/// One panel of right-hand sides. Its b is not overwritten before x has passed the check.
template <class T>
class PanelSolve {
 public:
  PanelSolve(System<T>& system, Ladder<T>& ladder, const Settings& settings, Report& report,
             Operation operation)
      : system_(system),
        ladder_(ladder),
        settings_(settings),
        report_(report),
        operation_(operation),
        trusted_(std::cbrt(settings.epsilon)) {}

  void run(DenseView<const T> b, DenseView<T> x, Offset first_column) {
    b_ = b;
    x_ = x;
    first_column_ = first_column;
    if (!settings_.check) return deliver(start());
    ladder_.keep_small_pivots(false);
    while (!attempt()) {
    }
  }

 private:
  /// Returns false if it has changed something, so that another attempt may succeed.
  bool attempt() {
    Iterate<T> iterate = start();
    if (!ladder_.is_examined() && any(iterate, &PanelSolve::is_huge)) {
      ladder_.examine();
      return false;
    }
    if (report_.rank_deficiency > 0) return attempt_singular(iterate);
    improve_by_krylov(iterate);
    if (!any(iterate, &PanelSolve::is_inaccurate)) {
      if (ladder_.is_examined() || !any(iterate, &PanelSolve::is_huge)) return accept(iterate);
      ladder_.examine();
      return false;
    }
    if (ladder_.climb("refinement missed the tolerance")) return false;
    refuse_inaccurate(iterate.residuals);
  }

  bool attempt_singular(Iterate<T>& iterate) {
    for (Offset k = 0; k < b_.columns; ++k) {
      if (ladder_.drops_pivots() && is_inaccurate(iterate.residuals[k]))
        spread_residual(iterate, k);
    }
    if (!ladder_.drops_pivots()) improve_by_krylov(iterate);
    const Offset inconsistent = first_inconsistent(iterate);
    if (inconsistent == none && !any(iterate, &PanelSolve::is_inaccurate)) return accept(iterate);

    // A pivot that was dropped may be small and yet true. A consistent b then needs it.
    const std::vector<Residual> dropped = iterate.residuals;
    if (ladder_.drops_pivots()) {
      ladder_.keep_small_pivots(true);
      Iterate<T> kept = start();
      if (!any(kept, &PanelSolve::is_huge)) improve_by_krylov(kept);
      bool is_solved = true;
      for (Offset k = 0; k < b_.columns; ++k) {
        const Residual& residual = kept.residuals[k];
        is_solved = is_solved && !is_inaccurate(residual) && !is_huge(residual) &&
                    residual.scaled_x <= null_vector_margin * dropped[k].scaled_x &&
                    !hides_misfit(kept, k);
      }
      if (is_solved) return accept(kept);
      ladder_.keep_small_pivots(false);
    }
    if (inconsistent != none) refuse_inconsistent(inconsistent, dropped[inconsistent]);
    // Another scaling or other pivots drop other rows, where fewer rounding errors may gather.
    if (ladder_.scale_plainly() || ladder_.climb("refinement missed the tolerance")) return false;
    refuse_inaccurate(dropped);
  }

  /// Solves, and refines if there is a check. Views of the executor's memory last until a climb.
  Iterate<T> start() {
    ladder_.ensure_factors();
    Workbench<T>& workbench = system_.workbench();
    Iterate<T> iterate{workbench, operation_, b_, x_, {}};
    if (!workbench.reaches(b_.data)) {
      const DenseView<T> copy = workbench.b.reserve(b_.columns);
      workbench.copy(b_, copy);
      iterate.b = copy;
    }
    if (!workbench.reaches(x_.data) || (settings_.check && x_.data == b_.data)) {
      iterate.x = workbench.x.reserve(b_.columns);
    }
    workbench.executor->apply_inverse(operation_, iterate.b, iterate.x, false);
    if (!settings_.check) return iterate;

    iterate.r = workbench.r.reserve(b_.columns);
    iterate.residuals = workbench.executor->residual(operation_, iterate.b, iterate.x, iterate.r);
    for (Offset k = 0; k < b_.columns; ++k) {
      if (!std::isfinite(iterate.residuals[k].scaled_b)) check_finite(iterate, k);
    }
    if (any(iterate, &PanelSolve::misses_aim)) {
      const int steps = refine(iterate, aim * *settings_.tolerance);
      report_.refinement_steps = std::max(report_.refinement_steps, steps);
    }
    return iterate;
  }

  void improve_by_krylov(Iterate<T>& iterate) {
    for (Offset k = 0; k < b_.columns; ++k) {
      if (!is_inaccurate(iterate.residuals[k])) continue;
      const int steps = fgmres(iterate, k, aim * *settings_.tolerance);
      report_.krylov_steps = std::max(report_.krylov_steps, steps);
      if (is_inaccurate(iterate.residuals[k])) return;
      note_step(report_, "FGMRES: refinement stalled");
    }
  }

  bool any(const Iterate<T>& iterate, bool (PanelSolve::*test)(const Residual&) const) const {
    return std::ranges::any_of(iterate.residuals,
                               [&](const Residual& residual) { return (this->*test)(residual); });
  }

  [[nodiscard]] bool misses_aim(const Residual& residual) const {
    return !(error_of(residual) <= aim * *settings_.tolerance);
  }

  [[nodiscard]] bool is_inaccurate(const Residual& residual) const {
    return !(error_of(residual) <= *settings_.tolerance);
  }

  /// An x that proves the condition number to be above 1 / √epsilon.
  [[nodiscard]] bool is_large(const Residual& residual) const {
    return std::sqrt(settings_.epsilon) * residual.scaled_x > residual.scaled_b;
  }

  /// An x so large that its small backward error says little about b - A x.
  [[nodiscard]] bool is_huge(const Residual& residual) const {
    const double noise = settings_.epsilon * residual.scaled_x;
    const double unexplained = is_inaccurate(residual) ? noise : std::max(noise, residual.scaled_r);
    return unexplained > trusted_ * residual.scaled_b;
  }

  /// For a singular matrix. A false pivot magnifies any inconsistency in b by about 1 / epsilon.
  [[nodiscard]] bool is_magnified(const Residual& residual) const {
    return is_huge(residual) || (ladder_.has_false_pivot() && is_large(residual));
  }

  /// A singular matrix has many scalings that look equally good, and in some of them huge unknowns
  /// excuse the residual of an equation that they are not part of. So a residual that is a share of
  /// b in the caller's scale passes only if each equation is met on its own terms. Not even that
  /// will do with a false pivot, which inflates the terms.
  [[nodiscard]] bool hides_misfit(const Iterate<T>& iterate, Offset k) const {
    const double tolerance = *settings_.tolerance;
    const bool meets_each_equation =
        iterate.residuals[k].componentwise <= std::max(tolerance, std::sqrt(settings_.epsilon));
    if (meets_each_equation && !ladder_.has_false_pivot()) return false;
    return largest(download(iterate, iterate.r, k)) >
           std::max(tolerance, trusted_) * largest(download(iterate, iterate.b, k));
  }

  /// For a singular matrix: the first column of b that is not in its range, or `none`.
  [[nodiscard]] Offset first_inconsistent(const Iterate<T>& iterate) const {
    for (Offset k = 0; k < b_.columns; ++k) {
      const Residual& residual = iterate.residuals[k];
      const bool fits = residual.scaled_error <= *settings_.tolerance && !is_magnified(residual);
      if (!fits || hides_misfit(iterate, k)) return k;
    }
    return none;
  }

  static std::vector<T> download(const Iterate<T>& iterate, DenseView<const T> block, Offset k) {
    std::vector<T> column(block.rows);
    iterate.workbench.executor->copy(columns_of(block, k), {column.data(), block.rows});
    return column;
  }

  void deliver(const Iterate<T>& iterate) {
    if (iterate.x.data != x_.data) iterate.workbench.copy(iterate.x, x_);
  }

  bool accept(const Iterate<T>& iterate) {
    for (const Residual& residual : iterate.residuals) {
      report_.backward_error = std::max(report_.backward_error, residual.backward_error);
      report_.componentwise_error = std::max(report_.componentwise_error, residual.componentwise);
    }
    if (report_.rank_deficiency > 0) {
      note_warning(report_, "the system is consistent, and x is one of its many solutions");
    }
    if (any(iterate, &PanelSolve::is_large)) {
      note_warning(report_, "the matrix is ill-conditioned, so x may have few correct digits");
    }
    deliver(iterate);
    if (iterate.x.data != x_.data) iterate.workbench.executor->finish();
    return true;
  }

  void check_finite(const Iterate<T>& iterate, Offset k) {
    const std::vector<T> column = download(iterate, iterate.b, k);
    const auto bad = std::ranges::find_if(column, [](T value) {
      return !std::isfinite(std::real(value)) || !std::isfinite(std::imag(value));
    });
    if (bad == column.end()) return;
    throw InputError(fmt::format(
        "b holds NaN or Inf in {}; look for an unset value, an overflow or a division by zero "
        "where it is assembled",
        name_entry(bad - column.begin(), first_column_ + k, system_.problem().base)));
  }

  [[noreturn]] void refuse_inaccurate(const std::vector<Residual>& residuals) {
    const double error = error_of(*std::ranges::max_element(residuals, {}, error_of));
    report_.backward_error = error;
    if (!std::isfinite(error)) {
      throw AccuracyError("the solution overflows; rescale b or the unknowns");
    }
    throw AccuracyError(fmt::format(
        "the backward error stays at {:.1e}, above the tolerance {:.1e}, with every method; {}",
        error, *settings_.tolerance,
        *settings_.tolerance < 4 * settings_.epsilon
            ? "this precision cannot meet so small a tolerance"
            : "look for equations or unknowns of extreme scale, or else raise the tolerance"));
  }

  [[noreturn]] void refuse_inconsistent(Offset k, const Residual& residual) {
    const std::string which =
        b_.columns == 1 && first_column_ == 0
            ? "b"
            : fmt::format("column {} of b (counting from {})",
                          first_column_ + k + system_.problem().base, system_.problem().base);
    report_.backward_error = error_of(residual);
    constexpr bool is_single = std::is_same_v<T, SingleOf<T>>;
    throw SingularError(fmt::format(
        "the matrix is singular, with rank deficiency {}, and {} is not in its range to within the "
        "tolerance{}; look for a missing boundary condition or redundant constraints, project b "
        "onto the range, or regularize{}",
        report_.rank_deficiency, which,
        ladder_.has_false_pivot() ? ", or rounding errors swamp its solution" : "",
        is_single ? "; the matrix may also be regular in double precision" : ""));
  }

  System<T>& system_;
  Ladder<T>& ladder_;
  const Settings& settings_;
  Report& report_;
  Operation operation_;
  /// The largest share of b that a residual may be without a test for singularity.
  double trusted_;
  DenseView<const T> b_;
  DenseView<T> x_;
  Offset first_column_ = 0;
};

}  // namespace

template <class T>
void solve_checked(System<T>& system, Ladder<T>& ladder, const Settings& settings, Report& report,
                   Operation operation, DenseView<const T> b, DenseView<T> x) {
  check_operands<T>(b, x, system.n());
  if (b.columns == 1) b.stride = x.stride = b.rows;
  report.backward_error = settings.check ? 0 : std::numeric_limits<double>::quiet_NaN();
  report.componentwise_error = report.backward_error;
  report.refinement_steps = 0;
  report.krylov_steps = 0;
  if (system.n() == 0 || b.columns == 0) return ladder.ensure_factors();
  PanelSolve<T> panel(system, ladder, settings, report, operation);
  for (Offset first = 0; first < b.columns; first += panel_width) {
    const Offset count = std::min(panel_width, b.columns - first);
    panel.run(columns_of(b, first, count), columns_of(x, first, count), first);
  }
}

#define INSTANTIATE(T)                                                                        \
  template void solve_checked<T>(System<T>&, Ladder<T>&, const Settings&, Report&, Operation, \
                                 DenseView<const T>, DenseView<T>);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
