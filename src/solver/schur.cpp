#include "solver/schur.hpp"

#include <fmt/core.h>

#include "solver/interior_solve.hpp"
#include "solver/journal.hpp"
#include "solver/operands.hpp"
#include "solver/scattered.hpp"

namespace corbel {
namespace {

/// Stable factors keep two thirds of their digits, so a larger error is due to the matrix.
double expected_error(const Settings& settings) {
  return std::pow(settings.standards().trusted_share(), 2);
}

constexpr const char* advice = "add the rows that it cannot do without to the Schur rows";

}  // namespace

template <class T>
void SchurComplement<T>::unscale(const Scaling& scaling) {
  const Offset factorization = engine_.system.factorizations();
  if (unscaled_ == factorization) return;
  Workbench<T>& workbench = engine_.system.workbench();
  const std::vector<Index>& border = engine_.system.problem().border;
  const Index q = workbench.q;
  HostVector<T> scales;
  for (const Index i : border) scales.push_back(std::ldexp(1.0, -scaling.rows[i]));
  for (const Index j : border) scales.push_back(std::ldexp(1.0, -scaling.columns[j]));
  workbench.border_rows.assign(border);
  const DoubleOf<T>* own = workbench.border_scales.assign(scales);
  T* s = workbench.schur.reserve(q).data;
  workbench.executor->move_rows({.rows = q, .own = own}, {s, 1, q}, {s, 1, q}, q);
  workbench.executor->move_rows({.rows = q, .own = own + q}, {s, q, 1}, {s, q, 1}, q);
  unscaled_ = factorization;
}

/// Compares S v with (A x)₂, where x₂ = v and (A x)₁ = 0 to working accuracy. A step of refinement
/// is taken even where none is needed, since it moves x by as much as rounding errors can.
template <class T>
double SchurComplement<T>::estimate_error(const Scaling& scaling) {
  Workbench<T>& workbench = engine_.system.workbench();
  const std::vector<Index>& border = engine_.system.problem().border;
  const Index q = workbench.q;
  HostVector<T> v = scattered_vector<T>(q);
  std::vector<T> rounded(q);
  for (Index k = 0; k < q; ++k) {
    v[k] = rounded[k] = static_cast<T>(v[k] * std::ldexp(1.0, scaling.columns[border[k]]));
  }
  InteriorSolve<T> solve(engine_, Operation::none, 1);
  solve.set_x_part({rounded.data(), q});
  solve.run(1, 0);
  const DenseView<T> part = solve.b_part();
  const std::vector<T> expected = workbench.download(part, 0);
  workbench.executor->combine(workbench.schur.reserve(q), v, 0, part.data);
  const std::vector<T> found = workbench.download(part, 0);

  HostVector<T> sizes(q);
  HostVector<T> errors(q);
  for (Index k = 0; k < q; ++k) {
    const double scale = std::ldexp(1.0, scaling.rows[border[k]]);
    sizes[k] = DoubleOf<T>(expected[k]) * scale;
    errors[k] = DoubleOf<T>(found[k]) * scale - sizes[k];
  }
  // Cancellation may leave S far smaller than the scaled A, whose entries are near 1.
  const double error = largest(errors);
  return std::isfinite(error) ? error / std::max(largest(sizes), 1.0) : error;
}

template <class T>
void SchurComplement<T>::settle() {
  Ladder<T>& ladder = engine_.ladder;
  double& error = engine_.report.schur_error;
  for (ladder.ensure_factors(); settled_ != engine_.system.factorizations();
       ladder.ensure_factors()) {
    announce(engine_.settings, "check of the Schur complement");
    const Scaling scaling = engine_.executor().scaling();
    unscale(scaling);
    error =
        ladder.is_singular() ? std::numeric_limits<double>::infinity() : estimate_error(scaling);
    if (!ladder.is_singular() && error > expected_error(engine_.settings)) {
      const bool is_bad = error > engine_.settings.standards().trusted_share();
      if (is_bad ? ladder.climb("the Schur complement failed its check") : ladder.correct_kind()) {
        continue;
      }
      note_warning(engine_.report,
                   fmt::format("the block outside the Schur rows is ill-conditioned, so the Schur "
                               "complement has a relative error of about {:.0e}",
                               error));
    }
    if (ladder.is_singular()) {
      note_warning(engine_.report, "the block outside the Schur rows is singular");
    }
    settled_ = engine_.system.factorizations();
  }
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
  for (Offset first = 0; first < columns;) {
    const Offset count = std::min(panel_width, columns - first);
    InteriorSolve<T> solve(engine_, operation, count);
    fill(solve, first, count);
    if (const double error = solve.run(0, first); error > *settings.tolerance) {
      if (!engine_.ladder.is_singular() &&
          engine_.ladder.climb("refinement missed the tolerance")) {
        require_sound();
        continue;
      }
      note_trouble(settings, engine_.report,
                   AccuracyError(fmt::format(
                       "the backward error outside the Schur rows stays at {:.1e}, above the "
                       "tolerance {:.1e}, with every method; rescale, or raise the tolerance",
                       error, *settings.tolerance)));
    }
    solve.publish();
    deliver(solve, first, count);
    first += count;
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
