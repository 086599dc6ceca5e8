#include "solver/phases.hpp"

#include <limits>

#include <fmt/core.h>

#include "core/stopwatch.hpp"
#include "doctor/host/warn.hpp"
#include "solver/checked_solve.hpp"
#include "solver/factor_export.hpp"
#include "solver/journal.hpp"
#include "solver/operands.hpp"
#include "solver/properties.hpp"
#include "solver/rank_estimate.hpp"
#include "solver/with_room.hpp"

namespace corbel {
namespace {

/// Brings what was found out about all of A into the report on its Schur complement.
void adopt_findings(const Report& whole, Report& report) {
  report.rank_deficiency = whole.rank_deficiency;
  report.inertia = whole.inertia;
  report.backward_error = whole.backward_error;
  report.componentwise_error = whole.componentwise_error;
  report.refinement_steps = whole.refinement_steps;
  report.krylov_steps = whole.krylov_steps;
  for (const std::string& step : whole.steps) add_once(report.steps, step);
  for (const std::string& warning : whole.warnings) add_once(report.warnings, warning);
  if (report.status == Status::ok) {
    report.status_message = whole.status_message;
    report.status = whole.status;
  }
  if (report.failed_row == none) {
    report.failed_row = whole.failed_row;
    report.failed_position = whole.failed_position;
  }
}

void require_schur_rows(const Settings& settings) {
  if (!settings.schur_rows.empty()) return;
  throw InputError("there is no Schur complement; name its rows in Options::schur_rows");
}

}  // namespace

template <class T>
Phases<T>::Phases(Options options)
    : settings_(std::move(options), std::numeric_limits<RealOf<T>>::epsilon()) {
  doctor::warn_once(settings_.threads);
}

template <class T>
void Phases<T>::require_device() const {
  if (settings_.device != Device::gpu) return;
  const cuda::GpuSearch search = cuda::find_gpu();
  if (!search.gpu) throw DeviceError("a GPU was requested, but " + search.reason);
}

template <class T>
void Phases<T>::forget_analysis() {
  earlier_generations_ = generation() + 1;
  analysed_.reset();
  report_ = {};
  report_.precision = settings_.precision;
}

template <class T>
void Phases<T>::analyse(const SparseView<T>& a) {
  const Stopwatch stopwatch;
  forget_analysis();
  analysed_ = std::make_unique<Analysed>(
      settings_, report_, make_problem(a.pattern, is_complex<T>, settings_), a.values);
  report_.seconds.analysis = stopwatch.seconds();
}

template <class T>
void Phases<T>::analyse_like(const Phases& other) {
  const Stopwatch stopwatch;
  const System<T>& model = other.analysed().engine.system;
  if (&other == this) return;
  settings_.check_alike(other.settings_);
  forget_analysis();
  analysed_ = std::make_unique<Analysed>(settings_, report_, model);
  report_.seconds.analysis = stopwatch.seconds();
}

template <class T>
auto Phases<T>::analysed() const -> Analysed& {
  if (!analysed_) throw InputError("there is no pattern; a call of analyse must succeed first");
  return *analysed_;
}

/// For a synchronous call.
template <class T>
Engine<T>& Phases<T>::current_engine() {
  analysed().asynchronous.catch_up();
  return analysed_->engine;
}

template <class T>
void Phases<T>::factor(std::span<const T> values, Start start) {
  const Stopwatch stopwatch;
  Engine<T>& engine = current_engine();
  std::optional<Start>& whole_start = analysed_->whole_start;
  if (whole_start != Start::afresh) whole_start = start == Start::continued ? start : Start::afresh;
  engine.ladder.factor(values, start);
  if (engine.system.border() > 0) {
    with_room(engine.ladder, [&] {
      settings_.best_effort ? analysed_->schur.require_sound() : analysed_->schur.settle();
    });
  }
  record_peak();
  report_.seconds.factor = stopwatch.seconds();
}

template <class T>
Engine<T>& Phases<T>::whole_engine() {
  Engine<T>& engine = current_engine();
  if (engine.system.border() == 0) return engine;
  engine.ladder.require_values();
  Analysed& state = *analysed_;
  if (!state.whole_start) return *state.whole;
  const Array<T> values = engine.executor().values();
  Start start = *state.whole_start;
  if (!state.whole) {
    Problem problem = engine.system.problem();
    problem.map = identity_map(*problem.pattern);
    problem.shift.clear();
    problem.border.clear();
    state.whole.emplace(settings_, state.whole_report, std::move(problem), values);
    start = Start::as_analysed;
  }
  state.whole->ladder.factor(values, start);
  state.whole_start.reset();
  return *state.whole;
}

/// Calls `call` on the engine of all of A.
template <class T>
template <class Call>
auto Phases<T>::with_whole(Call&& call) {
  const auto adopt = [&] {
    if (analysed_ && analysed_->whole) adopt_findings(analysed_->whole_report, report_);
  };
  try {
    Engine<T>& whole = whole_engine();
    auto result = with_room(whole.ladder, [&] { return call(whole); });
    adopt();
    return result;
  } catch (const Error&) {
    adopt();
    throw;
  }
}

template <class T>
void Phases<T>::solve(DenseView<const T> b, DenseView<T> x, Operation operation) {
  const Stopwatch stopwatch;
  with_whole([&](Engine<T>& whole) {
    solve_checked(whole.system, whole.ladder, settings_, whole.report, operation, b, x);
    return true;
  });
  record_peak();
  report_.seconds.solve = stopwatch.seconds();
}

template <class T>
Inertia Phases<T>::inertia() {
  return with_whole([](Engine<T>& whole) { return find_inertia(whole.ladder, whole.report); });
}

template <class T>
LogDeterminant<T> Phases<T>::log_determinant() {
  return with_whole([](Engine<T>& whole) {
    return find_log_determinant(whole.system, whole.ladder, whole.report);
  });
}

template <class T>
double Phases<T>::condition_estimate() {
  return with_whole(
      [](Engine<T>& whole) { return find_condition(whole.system, whole.ladder, whole.report); });
}

template <class T>
MemoryEstimate Phases<T>::memory_estimate() {
  return analysed().engine.system.memory_estimate();
}

template <class T>
Offset Phases<T>::device_minimum() {
  return analysed().engine.system.device_minimum();
}

template <class T>
EliminationOrder Phases<T>::elimination_order() {
  const Structure& structure = analysed().engine.system.structure();
  return {{structure.row_order.begin(), structure.row_order.end()},
          {structure.column_order.begin(), structure.column_order.end()}};
}

template <class T>
std::vector<RankEstimate> Phases<T>::estimate_ranks(int ranks) {
  System<T>& system = analysed().engine.system;
  const Structure& structure = system.structure();
  const Device device = likely_device(report_.nonzeros, settings_);
  return corbel::estimate_ranks(system.problem(), system.analysis_request(device), structure,
                                report_.ordering, system.is_matched(), ranks, sizeof(T), settings_);
}

template <class T>
SchurComplement<T>& Phases<T>::schur() {
  require_schur_rows(settings_);
  return analysed().schur;
}

template <class T>
SparseMatrix<T> Phases<T>::schur_pattern() {
  require_schur_rows(settings_);
  const Problem& problem = analysed().engine.system.problem();
  return without_values<T>(schur_pattern_of(*problem.pattern, problem.border));
}

template <class T>
Engine<T>& Phases<T>::exact_engine(bool must_be_regular) {
  Engine<T>& engine = current_engine();
  engine.ladder.make_exact();
  if (!must_be_regular) return engine;
  if (engine.system.border() > 0) {
    analysed_->schur.require_sound();
  } else if (engine.ladder.is_singular()) {
    note_trouble(
        settings_, report_,
        SingularError(fmt::format("the matrix is singular, with rank deficiency {}, so its "
                                  "factors have no inverse; regularize it, or call solve",
                                  report_.rank_deficiency)));
  }
  return engine;
}

template <class T>
Factorization<T> Phases<T>::factorization(FactorParts parts) {
  Engine<T>& engine = exact_engine(parts == FactorParts::all);
  // Not even a best effort can bring back the rows of L that were dropped.
  if (parts == FactorParts::all && engine.ladder.drops_pivots()) {
    throw SingularError("pivots were dropped from a singular matrix, so L and U are incomplete");
  }
  return export_factors(engine, parts);
}

template <class T>
void Phases<T>::solve_steps(SolveStep first, SolveStep last, DenseView<const T> b, DenseView<T> x,
                            Operation operation) {
  if (first < SolveStep::permute || first > last || last > SolveStep::unpermute) {
    throw InputError("the first step must not come after the last, and both must be a SolveStep");
  }
  check_operands(b, x, analysed().engine.system.n());
  exact_engine(true);
  begin_solve(report_, false);
  analysed_->steps.apply(first, last, operation, with_valid_stride(b), with_valid_stride(x));
}

template <class T>
Asynchronous<T>& Phases<T>::asynchronous() {
  if (settings_.schur_rows.empty()) return analysed().asynchronous;
  throw InputError(
      "a solver with Schur rows has no asynchronous calls, since the host checks the Schur "
      "complement; use refactor and solve");
}

template <class T>
Offset Phases<T>::generation() const {
  return earlier_generations_ + (analysed_ ? analysed_->engine.system.generation() : 0);
}

template <class T>
void Phases<T>::set_stream(CUstream_st* stream) {
  settings_.stream = stream;
  if (!analysed_) return;
  analysed_->engine.system.follow_stream();
  if (analysed_->whole) analysed_->whole->system.follow_stream();
}

template <class T>
void Phases<T>::record_peak() {
  const auto peak_of = [](Engine<T>& engine) {
    return engine.system.is_loaded() ? engine.executor().peak_bytes() : 0;
  };
  report_.peak_bytes =
      peak_of(analysed_->engine) + (analysed_->whole ? peak_of(*analysed_->whole) : 0);
}

#define INSTANTIATE(T) template class Phases<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
