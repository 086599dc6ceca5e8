#include "solver/asynchronous.hpp"

#include <corbel/error.hpp>

#include <fmt/core.h>

#include "solver/operands.hpp"
#include "solver/refinement.hpp"

namespace corbel {
namespace {

double over(double size, double of) { return size == 0 ? 0 : size / of; }

Record record_of(const std::vector<Residual>& residuals, int refinement_steps) {
  Record record{.right_hand_sides = std::ssize(residuals), .refinement_steps = refinement_steps};
  for (const Residual& residual : residuals) {
    record.has_non_finite_b = record.has_non_finite_b || !std::isfinite(residual.scaled_b);
    record.backward_error = std::max(record.backward_error, residual.backward_error);
    record.scaled_error = std::max(record.scaled_error, residual.scaled_error);
    record.componentwise = std::max(record.componentwise, residual.componentwise);
    record.x_over_b = std::max(record.x_over_b, over(residual.scaled_x, residual.scaled_b));
    record.r_over_b = std::max(record.r_over_b, over(residual.scaled_r, residual.scaled_b));
  }
  return record;
}

/// One that is as bad as any in the record.
Residual worst_of(const Record& record) {
  return {record.backward_error, record.scaled_error, record.componentwise, record.r_over_b, 1,
          record.x_over_b};
}

[[noreturn]] void refuse_capture(const char* reason) {
  throw InputError(fmt::format("this call cannot be captured in a graph: {}", reason));
}

}  // namespace

template <class T>
Queue<T>* Asynchronous<T>::queue() {
  return engine_.system.is_loaded() ? engine_.executor().queue() : nullptr;
}

template <class T>
auto Asynchronous<T>::rehearsed() -> Rehearsed& {
  const Offset method = engine_.system.method_changes();
  if (rehearsed_.method != method) rehearsed_ = {.method = method};
  return rehearsed_;
}

/// Refuses what would spoil a capture, before anything is enqueued.
template <class T>
void Asynchronous<T>::begin(bool is_rehearsed, std::initializer_list<const void*> arrays) {
  if (cuda::is_capturing(engine_.settings.stream)) {
    if (engine_.system.is_hybrid()) {
      refuse_capture("hybrid memory needs the host at every step; allow more GPU memory");
    }
    if (queue() == nullptr) refuse_capture("the CPU factors this matrix; ask for Device::gpu");
    for (const void* array : arrays) {
      if (engine_.system.workbench().reaches(array)) continue;
      refuse_capture("its arrays must be in the GPU's memory, aligned to their scalar's size");
    }
    if (!is_rehearsed || !engine_.ladder.can_solve()) {
      refuse_capture(
          "it must allocate memory; make the same call once outside the capture, and again "
          "whenever the generation changes");
    }
    was_captured_ = true;
  }
  is_pending_ = true;
}

template <class T>
void Asynchronous<T>::refactor(std::span<const T> values) {
  Ladder<T>& ladder = engine_.ladder;
  ladder.require_values();
  if (ladder.delays_pivots() && cuda::is_capturing(engine_.settings.stream)) {
    refuse_capture(
        "the matrix needs delayed pivoting, which waits for the host; regularize it, or capture "
        "only the solves");
  }
  if (engine_.system.n() > 0) begin(rehearsed().refactor, {values.data()});
  // Work that was enqueued earlier is judged first, so that the last factors have the last word.
  if (ladder.delays_pivots()) catch_up();
  if (!ladder.is_unreviewed()) doubt_.clear();
  has_failed_ = false;
  if (const std::optional<FactorOutcome> outcome =
          ladder.factor_unreviewed(engine_.system, values)) {
    has_failed_ = outcome->non_finite != none || outcome->failed_position != none;
    judge({1, *outcome, outcome->non_finite != none});
  }
  rehearsed().refactor = true;
}

template <class T>
void Asynchronous<T>::solve_panel(Operation operation, DenseView<const T> b, DenseView<T> x) {
  const Settings& settings = engine_.settings;
  Workbench<T>& workbench = engine_.system.workbench();
  Executor<T>& executor = engine_.executor();
  Iterate<T> iterate{workbench, operation, workbench.stage(b, workbench.b), x, {}};
  if (!workbench.reaches(x.data)) iterate.x = workbench.x.reserve(b.columns);
  if (settings.check) {
    // Reserved in any case, so that a solve in place needs no rehearsal of its own.
    const DenseView<T> kept = workbench.b.reserve(b.columns);
    if (iterate.b.data == iterate.x.data) {
      executor.copy(b, kept);
      iterate.b = kept;
    }
    iterate.r = workbench.r.reserve(b.columns);
  }
  executor.apply_inverse(operation, iterate.b, iterate.x, false);
  const int steps = settings.async_refinement_steps;
  if (settings.check && executor.queue() == nullptr) {
    iterate.residuals = executor.residual(operation, iterate.b, iterate.x, iterate.r);
    const int taken = refine(iterate, settings.standards(), steps);
    judge(record_of(iterate.residuals, taken));
  } else if (settings.check) {
    for (int step = 0; step <= steps; ++step) {
      if (step > 0) executor.apply_inverse(operation, iterate.r, iterate.x, true);
      executor.queue()->enqueue_check(operation, iterate.b, iterate.x, iterate.r,
                                      {step, step == steps, settings.standards().aim()});
    }
  }
  if (iterate.x.data != x.data) workbench.copy(iterate.x, x);
}

template <class T>
void Asynchronous<T>::solve(Operation operation, DenseView<const T> b, DenseView<T> x) {
  Ladder<T>& ladder = engine_.ladder;
  check_operands(b, x, engine_.system.n());
  ladder.require_values();
  if (b.rows == 0 || b.columns == 0) return;
  const Offset widest = std::min(panel_width, b.columns);
  const bool transposes = operation != Operation::none;
  begin(widest <= rehearsed().columns[transposes], {b.data, x.data});
  if (!ladder.can_solve()) ladder.ensure_factors();
  if (ladder.is_unreviewed() && has_failed_) return raise(AsyncOutcome::escalation_needed, doubt_);
  for (Offset first = 0; first < b.columns; first += panel_width) {
    const Offset count = std::min(panel_width, b.columns - first);
    solve_panel(operation, columns_of(with_valid_stride(b), first, count),
                columns_of(with_valid_stride(x), first, count));
  }
  Offset& columns = rehearsed().columns[transposes];
  columns = std::max(columns, widest);
}

template <class T>
void Asynchronous<T>::raise(AsyncOutcome outcome, const std::string& reason) {
  if (outcome <= status_.outcome) return;
  status_.reason = reason;
  status_.outcome = outcome;
}

template <class T>
void Asynchronous<T>::judge(const Record& record) {
  const Settings& settings = engine_.settings;
  Ladder<T>& ladder = engine_.ladder;
  status_.factorizations += record.factorizations;
  status_.right_hand_sides += record.right_hand_sides;
  status_.backward_error = std::max(status_.backward_error, record.backward_error);
  status_.componentwise_error = std::max(status_.componentwise_error, record.componentwise);
  status_.refinement_steps = std::max(status_.refinement_steps, record.refinement_steps);

  if (record.factorizations > 0) {
    doubt_ = ladder.doubt_about(record.factors);
    if (record.has_non_finite_value) {
      doubt_ = "the matrix holds NaN or Inf";
      raise(AsyncOutcome::invalid_input, doubt_);
    }
  }
  if (record.has_non_finite_b) raise(AsyncOutcome::invalid_input, "b holds NaN or Inf");
  const auto escalate = [&](const std::string& why) {
    raise(AsyncOutcome::escalation_needed, why);
  };
  if (ladder.is_unreviewed() && !doubt_.empty()) escalate(doubt_);
  if (record.right_hand_sides == 0) return;
  const Residual worst = worst_of(record);
  if (!ladder.is_unreviewed() && engine_.report.rank_deficiency > 0)
    escalate("the matrix is singular");
  if (settings.standards().is_inaccurate(worst)) {
    escalate(
        fmt::format("the backward error is {:.1e} after refinement, above the tolerance {:.1e}",
                    error_of(worst), *settings.tolerance));
  }
  if (settings.standards().is_huge(worst) && !ladder.is_examined()) {
    escalate("x is so large that the matrix may be singular");
  }
}

template <class T>
void Asynchronous<T>::catch_up() {
  if (!is_pending_ && !was_captured_) return;
  judge(queue() != nullptr ? queue()->take_record() : Record{});
  is_pending_ = false;
}

template <class T>
AsyncStatus Asynchronous<T>::take_status() {
  catch_up();
  return std::exchange(status_, {});
}

#define INSTANTIATE(T) template class Asynchronous<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
