#include "solver/interior_solve.hpp"

#include "solver/journal.hpp"
#include "solver/operands.hpp"

namespace corbel {

template <class T>
InteriorSolve<T>::InteriorSolve(Engine<T>& engine, Operation operation, Offset columns)
    : engine_(engine),
      workbench_(engine.system.workbench()),
      executor_(engine.executor()),
      border_(workbench_.border_rows.data()),
      b_(workbench_.b.reserve(columns)),
      iterate_{workbench_,
               operation,
               b_,
               workbench_.x.reserve(columns),
               workbench_.r.reserve(columns),
               std::vector<Residual>(columns)} {
  executor_.move_rows({.rows = workbench_.n}, {}, strided(b_), columns);
  executor_.move_rows({.rows = workbench_.n}, {}, strided(iterate_.x), columns);
}

template <class T>
void InteriorSolve<T>::set_b(DenseView<const T> b) {
  workbench_.copy(b, b_);
}

template <class T>
void InteriorSolve<T>::set_x_part(DenseView<const T> x2) {
  executor_.move_rows({.rows = workbench_.q, .targets = border_},
                      strided(workbench_.stage(x2, workbench_.border_part)), strided(iterate_.x),
                      b_.columns);
}

template <class T>
void InteriorSolve<T>::get_x(DenseView<T> x) {
  workbench_.copy(iterate_.x, x);
}

template <class T>
DenseView<T> InteriorSolve<T>::b_part(bool subtracts) {
  const DenseView<T> part = workbench_.border_part.reserve(b_.columns);
  executor_.move_rows({.rows = workbench_.q, .sources = border_, .subtracts = subtracts},
                      strided(iterate_.b), strided(part), b_.columns);
  return part;
}

template <class T>
void InteriorSolve<T>::clear_b_part() {
  executor_.move_rows({.rows = workbench_.q, .targets = border_}, {}, strided(b_), b_.columns);
}

/// x₁ += A₁₁⁻¹ r₁, and then b₂ = (A x)₂.
template <class T>
void InteriorSolve<T>::improve() {
  executor_.apply_inverse(iterate_.operation, iterate_.r, iterate_.x, true);
  clear_b_part();
  iterate_.measure(0, b_.columns);
  executor_.move_rows(
      {.rows = workbench_.q, .targets = border_, .sources = border_, .subtracts = true},
      strided<const T>(iterate_.r), strided(b_), b_.columns);
}

template <class T>
double InteriorSolve<T>::run(int least_refinement_steps, Offset first_column) {
  const Settings& settings = engine_.settings;
  iterate_.measure(0, b_.columns);
  for (Offset k = 0; k < b_.columns; ++k) {
    const Residual& residual = iterate_.residuals[k];
    if (std::isfinite(residual.scaled_b + residual.scaled_x)) continue;
    const int base = engine_.system.problem().base;
    check_finite("b", workbench_.download(iterate_.b, k), first_column + k, base);
    check_finite("x", workbench_.download(iterate_.x, k), first_column + k, base);
  }
  improve();
  if (!settings.check && least_refinement_steps == 0) return 0;
  double previous = std::numeric_limits<double>::infinity();
  for (int steps = 0;; ++steps) {
    iterate_.measure(0, b_.columns);
    const double error = error_of(*std::ranges::max_element(iterate_.residuals, {}, error_of));
    const bool goes_on = settings.standards().is_worth_refining(error, previous);
    if (steps == most_refinement_steps || (steps >= least_refinement_steps && !goes_on)) {
      steps_ = steps;
      return error;
    }
    previous = error;
    Interruption::poll();
    improve();
  }
}

template <class T>
void InteriorSolve<T>::publish() const {
  if (!engine_.settings.check) return;
  Report& report = engine_.report;
  report.refinement_steps = std::max(report.refinement_steps, steps_);
  for (const Residual& residual : iterate_.residuals) note_errors(report, residual);
}

#define INSTANTIATE(T) template class InteriorSolve<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
