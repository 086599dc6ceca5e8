#include "solver/checked_solve.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include <fmt/core.h>

#include "solver/host_operator.hpp"
#include "solver/journal.hpp"
#include "solver/operands.hpp"
#include "solver/refinement.hpp"
#include "solver/with_room.hpp"

namespace corbel {
namespace {

/// False pivots add a null vector to x. One this much larger than x shows that b is inconsistent.
constexpr double null_vector_margin = 1e3;

/// One panel of right-hand sides. Its b is not overwritten before x has passed the check.
template <class T>
class PanelSolve {
 public:
  PanelSolve(BasicSystem<T>& system, Ladder<T>& ladder, const Settings& settings, Report& report,
             Operation operation)
      : system_(system),
        ladder_(ladder),
        settings_(settings),
        report_(report),
        operation_(operation),
        standards_(settings.standards()) {}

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
    if (!ladder_.is_examined() && any(iterate, &Standards::is_huge)) {
      ladder_.examine();
      return false;
    }
    if (report_.rank_deficiency > 0) return attempt_singular(least_squares(iterate));
    improve_by_krylov(iterate);
    if (!any(iterate, &Standards::is_inaccurate)) {
      if (ladder_.is_examined() || !any(iterate, &Standards::is_huge)) return accept(iterate);
      ladder_.examine();
      return false;
    }
    if (ladder_.climb("refinement missed the tolerance")) return false;
    refuse_inaccurate(iterate.residuals);
    return settle_for(iterate);
  }

  Iterate<T> least_squares(Iterate<T> iterate) {
    for (Offset k = 0; k < b_.columns; ++k) {
      if (ladder_.drops_pivots() && standards_.is_inaccurate(iterate.residuals[k]))
        spread_residual(iterate, k);
    }
    return iterate;
  }

  bool attempt_singular(Iterate<T> iterate) {
    if (!ladder_.drops_pivots()) improve_by_krylov(iterate);
    const Offset inconsistent = first_inconsistent(iterate);
    if (inconsistent == none && !any(iterate, &Standards::is_inaccurate)) return accept(iterate);

    // A pivot that was dropped may be small and yet true. A consistent b then needs it.
    const std::vector<Residual> dropped = iterate.residuals;
    if (ladder_.drops_pivots()) {
      ladder_.keep_small_pivots(true);
      Iterate<T> kept = start();
      if (!any(kept, &Standards::is_huge)) improve_by_krylov(kept);
      bool is_solved = true;
      for (Offset k = 0; k < b_.columns; ++k) {
        const Residual& residual = kept.residuals[k];
        is_solved =
            is_solved && !standards_.is_inaccurate(residual) && !standards_.is_huge(residual) &&
            residual.scaled_x <= null_vector_margin * dropped[k].scaled_x && !hides_misfit(kept, k);
      }
      if (is_solved) return accept(kept);
      ladder_.keep_small_pivots(false);
    }
    if (inconsistent != none) {
      refuse_inconsistent(inconsistent, dropped[inconsistent]);
      return settle_for(least_squares(start()));
    }
    // Another scaling or other pivots drop other rows, where fewer rounding errors may gather.
    if (ladder_.scale_plainly() || ladder_.climb("refinement missed the tolerance")) return false;
    refuse_inaccurate(dropped);
    return settle_for(least_squares(start()));
  }

  /// Solves, and refines if there is a check. Views of the executor's memory last until a climb.
  Iterate<T> start() {
    ladder_.ensure_factors();
    Workbench<T>& workbench = system_.workbench();
    Iterate<T> iterate{workbench, operation_, workbench.stage(b_, workbench.b), x_, {}};
    if (!workbench.reaches(x_.data) || (settings_.check && x_.data == b_.data)) {
      iterate.x = workbench.x.reserve(b_.columns);
    }
    workbench.executor->apply_inverse(operation_, iterate.b, iterate.x, false);
    if (!settings_.check) return iterate;

    iterate.r = workbench.r.reserve(b_.columns);
    iterate.residuals = workbench.executor->residual(operation_, iterate.b, iterate.x, iterate.r);
    for (Offset k = 0; k < b_.columns; ++k) {
      if (std::isfinite(iterate.residuals[k].scaled_b)) continue;
      check_finite("b", iterate.workbench.download(iterate.b, k), first_column_ + k,
                   system_.problem().base);
    }
    report_.refinement_steps = std::max(report_.refinement_steps, refine(iterate, standards_));
    return iterate;
  }

  void improve_by_krylov(Iterate<T>& iterate) {
    for (Offset k = 0; k < b_.columns; ++k) {
      if (!standards_.is_inaccurate(iterate.residuals[k])) continue;
      const int steps = fgmres(iterate, k, standards_.aim());
      report_.krylov_steps = std::max(report_.krylov_steps, steps);
      if (standards_.is_inaccurate(iterate.residuals[k])) return;
      note_step(report_, "FGMRES: refinement stalled");
    }
  }

  bool any(const Iterate<T>& iterate, bool (Standards::*test)(const Residual&) const) const {
    return std::ranges::any_of(
        iterate.residuals, [&](const Residual& residual) { return (standards_.*test)(residual); });
  }

  /// For a singular matrix. A false pivot magnifies any inconsistency in b by about 1 / epsilon.
  [[nodiscard]] bool is_magnified(const Residual& residual) const {
    return standards_.is_huge(residual) ||
           (ladder_.has_false_pivot() && standards_.is_large(residual));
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
    const Fellows& fellows = iterate.workbench.fellows;
    const double misfit = largest(fellows, iterate.workbench.download(iterate.r, k));
    return misfit > std::max(tolerance, standards_.trusted_share()) *
                        largest(fellows, iterate.workbench.download(iterate.b, k));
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

  void deliver(const Iterate<T>& iterate) {
    if (iterate.x.data != x_.data) iterate.workbench.copy(iterate.x, x_);
  }

  bool accept(const Iterate<T>& iterate) {
    if (report_.rank_deficiency > 0) {
      note_warning(report_, "the system is consistent, and x is one of its many solutions");
    }
    return settle_for(iterate);
  }

  bool settle_for(const Iterate<T>& iterate) {
    for (const Residual& residual : iterate.residuals) note_errors(report_, residual);
    if (any(iterate, &Standards::is_large)) {
      note_warning(report_, "the matrix is ill-conditioned, so x may have few correct digits");
    }
    deliver(iterate);
    if (iterate.x.data != x_.data) iterate.workbench.executor->finish();
    return true;
  }

  // These two return only with Options::best_effort.

  void refuse_inaccurate(const std::vector<Residual>& residuals) {
    const double error = error_of(*std::ranges::max_element(residuals, {}, error_of));
    report_.backward_error = std::max(report_.backward_error, error);
    if (!std::isfinite(error)) {
      return note_trouble(settings_, report_,
                          AccuracyError("the solution overflows; rescale b or the unknowns"));
    }
    note_trouble(
        settings_, report_,
        AccuracyError(fmt::format(
            "the backward error stays at {:.1e}, above the tolerance {:.1e}, with every method; {}",
            error, *settings_.tolerance,
            *settings_.tolerance < 4 * settings_.epsilon
                ? "this precision cannot meet so small a tolerance"
                : "look for equations or unknowns of extreme scale, or else raise the tolerance")));
  }

  void refuse_inconsistent(Offset k, const Residual& residual) {
    const std::string which =
        b_.columns == 1 && first_column_ == 0
            ? "b"
            : fmt::format("column {} of b (counting from {})",
                          first_column_ + k + system_.problem().base, system_.problem().base);
    report_.backward_error = std::max(report_.backward_error, error_of(residual));
    constexpr bool is_single = std::is_same_v<T, SingleOf<T>>;
    note_trouble(settings_, report_,
                 SingularError(fmt::format(
                     "the matrix is singular, with rank deficiency {}, and {} is not in its range "
                     "to within the "
                     "tolerance{}; look for a missing boundary condition or redundant constraints, "
                     "project b "
                     "onto the range, or regularize{}",
                     report_.rank_deficiency, which,
                     ladder_.has_false_pivot() ? ", or rounding errors swamp its solution" : "",
                     is_single ? "; the matrix may also be regular in double precision" : "")));
  }

  BasicSystem<T>& system_;
  Ladder<T>& ladder_;
  const Settings& settings_;
  Report& report_;
  Operation operation_;
  Standards standards_;
  DenseView<const T> b_;
  DenseView<T> x_;
  Offset first_column_ = 0;
};

}  // namespace

template <class T>
void solve_panel(BasicSystem<T>& system, Ladder<T>& ladder, const Settings& settings,
                 Report& report, Operation operation, DenseView<const T> b, DenseView<T> x,
                 Offset first_column) {
  Interruption::poll();
  PanelSolve<T>(system, ladder, settings, report, operation).run(b, x, first_column);
}

template <class T>
void solve_checked(BasicSystem<T>& system, Ladder<T>& ladder, const Settings& settings,
                   Report& report, Operation operation, DenseView<const T> b, DenseView<T> x) {
  check_operands(b, x, system.n());
  b = with_valid_stride(b);
  x = with_valid_stride(x);
  begin_solve(report, settings.check);
  if (system.n() == 0 || b.columns == 0) return ladder.ensure_factors();
  for (Offset first = 0; first < b.columns; first += panel_width) {
    const Offset count = std::min(panel_width, b.columns - first);
    with_room(ladder, [&] {
      solve_panel(system, ladder, settings, report, operation, columns_of(b, first, count),
                  columns_of(x, first, count), first);
    });
  }
}

#define INSTANTIATE(T)                                                                             \
  template void solve_panel<T>(BasicSystem<T>&, Ladder<T>&, const Settings&, Report&, Operation,   \
                               DenseView<const T>, DenseView<T>, Offset);                          \
  template void solve_checked<T>(BasicSystem<T>&, Ladder<T>&, const Settings&, Report&, Operation, \
                                 DenseView<const T>, DenseView<T>);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
