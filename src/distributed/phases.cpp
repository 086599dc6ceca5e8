#include "distributed/phases.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include <fmt/core.h>
#include <omp.h>

#include "core/stopwatch.hpp"
#include "distributed/delivery.hpp"
#include "distributed/options.hpp"
#include "doctor/host/warn.hpp"
#include "solver/checked_solve.hpp"
#include "solver/journal.hpp"
#include "solver/properties.hpp"
#include "solver/public_call.hpp"
#include "solver/refinement.hpp"

namespace corbel::distributed {
namespace {

/// Whether all ranks throw such an error at the same point, and so stay in step.
bool is_found_alike(const Error& error) {
  const Status status = error.status();
  return status == Status::invalid_input || status == Status::singular ||
         status == Status::not_positive_definite || status == Status::accuracy_not_reached;
}

struct Spending {
  Offset peak_bytes = 0;
  Offset host_factor_bytes = 0;
  double seconds = 0;
};

}  // namespace

template <class T>
RankPhases<T>::Engine::Engine(RankPhases& phases, std::optional<std::span<const T>> values)
    : system(phases.communicator_, *phases.input_, values, *phases.settings_,
             phases.analysis_threads_, phases.report_, phases.outlook_),
      ladder(system, *phases.settings_, phases.report_) {}

template <class T>
RankPhases<T>::RankPhases(Communicator communicator, Options options, Overlap overlap,
                          int analysis_threads)
    : communicator_(std::move(communicator)),
      group_(communicator_),
      overlap_(overlap),
      analysis_threads_(analysis_threads) {
  if (analysis_threads_ == 0) {
    analysis_threads_ = options.threads == 0 ? omp_get_max_threads() : options.threads;
  }
  if (options.threads == 0) options.threads = default_threads(communicator_);
  comm::together(communicator_, [&] {
    const comm::Sealing sealing(communicator_);
    group_.require_same("DistributedSolver", {});
    settings_.emplace(std::move(options), std::numeric_limits<RealOf<T>>::epsilon());
    agree_on_options(group_, *settings_, overlap_, static_cast<int>(cyclic::type_of<T>));
  });
  doctor::warn_once(settings_->threads);
}

template <class T>
template <class Work>
void RankPhases<T>::run(const char* name, double Report::Seconds::*seconds, const Work& work) {
  const Stopwatch stopwatch;
  // Nothing may allocate outside `together`, where a failure would be this rank's alone.
  const auto attempt = [&] {
    const comm::Sealing sealing(communicator_);
    try {
      begin(name);
      work();
      record(seconds, stopwatch.seconds());
    } catch (const Error& error) {
      if (!is_found_alike(error)) was_cut_short_ = true;
      throw;
    } catch (...) {
      was_cut_short_ = true;
      throw;
    }
  };
  const auto together = [&] { comm::together(communicator_, std::cref(attempt)); };
  run_public_call(name, *settings_, std::cref(together));
}

template <class T>
void RankPhases<T>::begin(const char* name) {
  group_.require_same(name, {});
  const std::vector<State> all = group_.all_gather(
      State{*settings_->tolerance, was_cut_short_, input_.has_value(), engine_ != nullptr,
            engine_ && has_values_ && engine_->system.is_loaded(),
            engine_ && has_values_ && engine_->ladder.can_solve(), rescued_.has_value()});
  fall_in_step(all);
  for (const State& other : all) {
    if (other.tolerance == all[0].tolerance) continue;
    throw InputError(fmt::format("the tolerance is {} on rank 0 but {} on rank {}; set it on all",
                                 all[0].tolerance, other.tolerance, &other - all.data()));
  }
}

/// Keeps what all ranks still have, after a failure that may have reached them at different points.
/// Each change to the ladder gives up the factors, and takes a collective step to get new ones. So
/// if all have factors, all stand on the same rung.
template <class T>
void RankPhases<T>::fall_in_step(std::span<const State> all) {
  const auto everywhere = [&](bool State::*holds) { return std::ranges::all_of(all, holds); };
  if (!everywhere(&State::has_rescued)) rescued_.reset();
  const bool is_in_doubt = std::ranges::any_of(all, &State::was_cut_short);
  if (!everywhere(&State::has_engine) || (is_in_doubt && !everywhere(&State::can_solve))) {
    if (everywhere(&State::is_loaded)) {
      group_.agree([&] { rescued_ = engine_->system.workbench().executor->values(); });
    }
    engine_.reset();
  }
  if (!everywhere(&State::has_input)) input_.reset();
  was_cut_short_ = false;
}

template <class T>
void RankPhases<T>::record(double Report::Seconds::*seconds, double elapsed) {
  Spending mine{.seconds = elapsed};
  const bool is_loaded = engine_->system.is_loaded();
  if (is_loaded) {
    const Executor<T>& executor = *engine_->system.workbench().executor;
    mine.peak_bytes = executor.peak_bytes();
    mine.host_factor_bytes = executor.host_factor_bytes();
    if (report_.device == Device::cpu) {
      mine.peak_bytes = std::max(mine.peak_bytes + outlook_.plan_bytes, outlook_.analysis_bytes);
    }
  }
  report_.rank_peak_bytes.clear();
  report_.host_factor_bytes = 0;
  for (const Spending& rank : group_.all_gather(mine)) {
    report_.rank_peak_bytes.push_back(rank.peak_bytes);
    report_.host_factor_bytes += rank.host_factor_bytes;
    elapsed = std::max(elapsed, rank.seconds);
  }
  report_.peak_bytes = std::ranges::max(report_.rank_peak_bytes);
  if (report_.host_factor_bytes > 0) add_once(report_.steps, "hybrid memory");
  if (seconds != nullptr) report_.seconds.*seconds = elapsed;
}

template <class T>
void RankPhases<T>::start_engine(std::optional<std::span<const T>> values) {
  const Report::Seconds seconds = report_.seconds;
  report_ = {};
  report_.seconds = seconds;
  report_.precision = settings_->precision;
  has_values_ = false;
  engine_ = std::make_unique<Engine>(*this, values);
}

template <class T>
void RankPhases<T>::analyse(const SparseView<T>& a, RowRange rows) {
  run("corbel: analyse", &Report::Seconds::analysis, [&] {
    engine_.reset();
    rescued_.reset();
    input_.reset();
    outlook_ = {};
    report_ = {};
    input_ = deal_rows(group_, a.pattern, rows, overlap_, is_complex<T>, *settings_);
    try {
      const bool has_values =
          !on_all(group_, a.values.empty()) || on_all(group_, input_->given_entries == 0);
      if (!has_values) return start_engine(std::nullopt);
      agree_on_count(group_, *input_, a.values);
      start_engine(Delivered<T>(*input_, a.values, *settings_).values());
    } catch (...) {
      input_.reset();
      throw;
    }
  });
}

template <class T>
const Input& RankPhases<T>::input() const {
  if (!input_) throw InputError("there is no pattern; a call of analyse must succeed first");
  return *input_;
}

template <class T>
void RankPhases<T>::factor_own(std::span<const T> values, Start start) {
  has_values_ = false;
  if (!engine_) {
    start_engine(values);
    start = Start::as_analysed;
  }
  engine_->ladder.factor(values, start);
  has_values_ = true;
}

template <class T>
void RankPhases<T>::factor(std::span<const T> values, Start start) {
  run(start == Start::continued ? "corbel: refactor" : "corbel: factor", &Report::Seconds::factor,
      [&] {
        agree_on_count(group_, input(), values);
        has_values_ = false;
        rescued_.reset();
        factor_own(Delivered<T>(*input_, values, *settings_).values(), start);
      });
}

template <class T>
auto RankPhases<T>::factored() -> Engine& {
  static_cast<void>(input());
  if (rescued_ && !engine_) factor_own(*rescued_, Start::afresh);
  rescued_.reset();
  if (!engine_ || !has_values_) {
    throw InputError("there are no factors; a call of factor must succeed first");
  }
  return *engine_;
}

template <class T>
void RankPhases<T>::solve(DenseRows<const T> b, DenseRows<T> x, bool as_given,
                          Operation operation) {
  run("corbel: solve", &Report::Seconds::solve, [&] {
    Engine& engine = factored();
    group_.require_same("solve", {{"the operation", static_cast<int>(operation)}});
    const RowRange given = input_->given_rows;
    group_.agree([&] {
      if (!as_given) return;
      b.first = x.first = given.first;
      if (b.view.rows == given.count && x.view.rows == given.count) return;
      throw InputError(fmt::format("this rank gave {} rows of A, but b has {} and x has {}",
                                   given.count, b.view.rows, x.view.rows));
    });
    const Operands<T> operands(group_, *input_, b, x, overlap_, settings_->stream);
    const Offset rows = input_->cross->own;
    Array<T> own(rows * std::min(panel_width, operands.columns()));
    begin_solve(report_, settings_->check);
    engine.ladder.ensure_factors();
    for (Offset first = 0; first < operands.columns(); first += panel_width) {
      const DenseView<T> panel{own.data(), rows, std::min(panel_width, operands.columns() - first)};
      operands.take_b(first, panel);
      if (settings_->check) operands.require_finite(first, panel);
      solve_panel<T>(engine.system, engine.ladder, *settings_, report_, operation, panel, panel,
                     first);
      operands.give_x(first, panel);
    }
  });
}

template <class T>
Inertia RankPhases<T>::inertia() {
  Inertia answer;
  run("corbel: inertia", nullptr, [&] { answer = find_inertia(factored().ladder, report_); });
  return answer;
}

template <class T>
LogDeterminant<T> RankPhases<T>::log_determinant() {
  LogDeterminant<T> answer;
  run("corbel: determinant", nullptr, [&] {
    Engine& engine = factored();
    answer = find_log_determinant<T>(engine.system, engine.ladder, report_);
  });
  return answer;
}

template <class T>
double RankPhases<T>::condition_estimate() {
  double answer = 0;
  run("corbel: condition estimate", nullptr, [&] {
    Engine& engine = factored();
    answer = find_condition<T>(engine.system, engine.ladder, report_);
  });
  return answer;
}

template <class T>
MemoryEstimate RankPhases<T>::memory_estimate() const {
  static_cast<void>(input());
  return outlook_.memory;
}

template <class T>
Offset RankPhases<T>::device_minimum() const {
  static_cast<void>(input());
  return outlook_.device_minimum;
}

template <class T>
EliminationOrder RankPhases<T>::elimination_order() const {
  static_cast<void>(input());
  const Structure& outline = *outlook_.outline;
  return {{outline.row_order.begin(), outline.row_order.end()},
          {outline.column_order.begin(), outline.column_order.end()}};
}

#define INSTANTIATE(T) template class RankPhases<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::distributed
