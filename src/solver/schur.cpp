#include "solver/schur.hpp"

#include <fmt/core.h>

#include "solver/interior_solve.hpp"
#include "solver/journal.hpp"
#include "solver/operands.hpp"
#include "solver/schur_error.hpp"
#include "solver/with_room.hpp"

namespace corbel {
namespace {

constexpr const char* advice = "add the rows that it cannot do without to the Schur rows";

}  // namespace

template <class T>
void SchurComplement<T>::unscale(const Scaling& scaling) {
  const Offset factorization = engine_.system.factorizations();
  if (unscaled_ == factorization) return;
  Workbench<T>& workbench = engine_.system.workbench();
  const std::vector<Index>& border = engine_.system.problem().border;
  const Index q = workbench.q;
  std::vector<DoubleOf<T>> scales;
  for (const Index i : border) scales.push_back(std::ldexp(1.0, -scaling.rows[i]));
  for (const Index j : border) scales.push_back(std::ldexp(1.0, -scaling.columns[j]));
  workbench.border_rows.assign(border);
  const DoubleOf<T>* own = workbench.border_scales.assign(scales);
  T* s = workbench.schur.reserve(q).data;
  workbench.executor->move_rows({.rows = q, .own = own}, {s, 1, q}, {s, 1, q}, q);
  workbench.executor->move_rows({.rows = q, .own = own + q}, {s, q, 1}, {s, q, 1}, q);
  unscaled_ = factorization;
}

template <class T>
bool SchurComplement<T>::review() {
  Ladder<T>& ladder = engine_.ladder;
  const Settings& settings = engine_.settings;
  Report& report = engine_.report;
  announce(settings, "check of the Schur complement");
  const Scaling scaling = engine_.executor().scaling();
  unscale(scaling);
  if (ladder.is_singular()) {
    report.schur_error = std::numeric_limits<double>::infinity();
    note_warning(report, "the block outside the Schur rows is singular");
    return false;
  }
  const SchurError error = estimate_schur_error(engine_, scaling);
  const double half_the_digits = std::sqrt(settings.epsilon);
  if (error.strict > half_the_digits && (ladder.correct_kind() || ladder.rematch())) return true;
  report.schur_error = error.lenient;
  if (error.strict <= half_the_digits) return false;
  if (error.lenient <= half_the_digits) {
    note_warning(report,
                 "the Schur complement is negligible beside the scaled matrix, so it may have few "
                 "correct digits");
    return false;
  }
  // The higher rungs are slow, and seldom mend an error that is due to the matrix.
  if (error.lenient > settings.standards().trusted_share() &&
      (ladder.scale_plainly() || ladder.climb("the Schur complement failed its check"))) {
    return true;
  }
  note_warning(report, fmt::format("the block outside the Schur rows is ill-conditioned, so the "
                                   "Schur complement has a relative error of about {:.0e}",
                                   error.lenient));
  return false;
}

template <class T>
void SchurComplement<T>::settle() {
  do {
    engine_.ladder.ensure_factors();
  } while (settled_ != engine_.system.factorizations() && review());
  settled_ = engine_.system.factorizations();
}

template <class T>
void SchurComplement<T>::require_sound() {
  settle();
  const double error = engine_.report.schur_error;
  if (engine_.ladder.is_singular()) {
    note_trouble(engine_.settings, engine_.report,
                 SingularError(fmt::format("the block outside the Schur rows is singular, so there "
                                           "is no Schur complement; {}, or regularize",
                                           advice)));
  } else if (error > engine_.settings.standards().trusted_share()) {
    note_trouble(engine_.settings, engine_.report,
                 AccuracyError(fmt::format(
                     "the block outside the Schur rows is so nearly singular that the Schur "
                     "complement has a relative error of about {:.0e}; {}, or regularize",
                     error, advice)));
  }
}

template <class T>
void SchurComplement<T>::copy_to(DenseView<T> s) {
  const Index q = engine_.system.border();
  check_shape("the Schur complement", s, q, q);
  require_sound();
  Workbench<T>& workbench = engine_.system.workbench();
  workbench.copy(workbench.schur.reserve(q), with_valid_stride(s));
  workbench.executor->finish();
}

template <class T>
SparseMatrix<T> SchurComplement<T>::sparse() {
  const Problem& problem = engine_.system.problem();
  const Offset q = engine_.system.border();
  Array<T> dense(q * q);
  copy_to({dense.data(), q, q});
  SparseMatrix<T> s = without_values<T>(schur_pattern_of(*problem.pattern, problem.border));
  s.values.resize(s.indices.size());
  for (Offset i = 0; i < q; ++i) {
    for (Offset p = s.offsets[i]; p < s.offsets[i + 1]; ++p)
      s.values[p] = dense[s.indices[p] * q + i];
  }
  return s;
}

template <class T>
void SchurComplement<T>::solve_panels(Operation operation, Offset columns, const Stage& fill,
                                      const Stage& deliver) {
  const Settings& settings = engine_.settings;
  require_sound();
  begin_solve(engine_.report, settings.check);
  // Returns false if it has called for new factors.
  const auto attempt = [&](Offset first, Offset count) {
    require_sound();
    InteriorSolve<T> solve(engine_, operation, count);
    fill(solve, first, count);
    if (const double error = solve.run(0, first); error > *settings.tolerance) {
      if (!engine_.ladder.is_singular() &&
          engine_.ladder.climb("refinement missed the tolerance")) {
        return false;
      }
      note_trouble(settings, engine_.report,
                   AccuracyError(fmt::format(
                       "the backward error outside the Schur rows stays at {:.1e}, above the "
                       "tolerance {:.1e}, with every method; rescale, or raise the tolerance",
                       error, *settings.tolerance)));
    }
    solve.publish();
    deliver(solve, first, count);
    return true;
  };
  for (Offset first = 0; first < columns;) {
    const Offset count = std::min(panel_width, columns - first);
    if (with_room(engine_.ladder, [&] { return attempt(first, count); })) first += count;
  }
  engine_.executor().finish();
}

template <class T>
void SchurComplement<T>::condense(Operation operation, DenseView<const T> b, DenseView<T> g) {
  check_shape("b", b, engine_.system.n(), b.columns);
  check_shape("g", g, engine_.system.border(), b.columns);
  // With x₂ = 0, the solve finds A₂₁ A₁₁⁻¹ b₁ in the place of b₂.
  const auto fill = [&](InteriorSolve<T>& solve, Offset first, Offset count) {
    solve.set_b(columns_of(with_valid_stride(b), first, count));
    solve.b_part();
  };
  const auto deliver = [&](InteriorSolve<T>& solve, Offset first, Offset count) {
    engine_.system.workbench().copy(solve.b_part(true),
                                    columns_of(with_valid_stride(g), first, count));
  };
  solve_panels(operation, b.columns, fill, deliver);
}

template <class T>
void SchurComplement<T>::expand(Operation operation, DenseView<const T> b, DenseView<const T> x2,
                                DenseView<T> x) {
  check_operands(b, x, engine_.system.n());
  check_shape("x2", x2, engine_.system.border(), b.columns);
  const auto fill = [&](InteriorSolve<T>& solve, Offset first, Offset count) {
    solve.set_b(columns_of(with_valid_stride(b), first, count));
    solve.clear_b_part();
    solve.set_x_part(columns_of(with_valid_stride(x2), first, count));
  };
  const auto deliver = [&](InteriorSolve<T>& solve, Offset first, Offset count) {
    solve.get_x(columns_of(with_valid_stride(x), first, count));
  };
  solve_panels(operation, b.columns, fill, deliver);
}

#define INSTANTIATE(T) template class SchurComplement<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
