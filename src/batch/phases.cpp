#include "batch/phases.hpp"

#include "batch/batch.hpp"
#include "core/stopwatch.hpp"
#include "doctor/host/warn.hpp"
#include "solver/public_call.hpp"

namespace corbel {
namespace {

constexpr const char* factor_name = "corbel: factor batch";
constexpr const char* solve_name = "corbel: solve batch";

template <class Call>
auto guarded_result(Call&& call) {
  decltype(call()) result{};
  guarded([&] { result = call(); });
  return result;
}

}  // namespace

BatchPhases::BatchPhases(Settings settings, ScalarType type)
    : settings_(std::move(settings)), type_(type) {
  if (!settings_.devices.empty()) {
    throw InputError("a batch runs on one device; leave Options::devices empty");
  }
  doctor::warn_once(settings_.threads);
}

BatchPhases::~BatchPhases() = default;

Batch& BatchPhases::batch() const {
  if (!batch_) throw InputError("there is no pattern; a call of analyse must succeed first");
  return *batch_;
}

/// For a synchronous call. One that ends in a BatchError has done its work, and is timed too.
void BatchPhases::run_timed(const char* name, double& seconds, const std::function<void()>& call) {
  const Stopwatch stopwatch;
  try {
    run_public_call(name, settings_, call);
  } catch (const BatchError&) {
    seconds = stopwatch.seconds();
    throw;
  }
  seconds = stopwatch.seconds();
}

void BatchPhases::analyse(std::span<const SparsePattern> patterns,
                          std::span<const AnyColumns> values, Offset count) {
  earlier_generations_ = generation() + 1;
  batch_.reset();
  seconds_ = {};
  run_timed("corbel: analyse batch", seconds_.analysis,
            [&] { batch_ = std::make_unique<Batch>(patterns, values, count, settings_, type_); });
}

void BatchPhases::set_active(std::span<const std::uint8_t> mask) {
  guarded([&] { batch().set_active(mask); });
}

void BatchPhases::factor(AnyColumns values, bool is_afresh) {
  run_timed(factor_name, seconds_.factor,
            [&] { batch().factor(packed_values(batch().roster(), values), is_afresh); });
}

void BatchPhases::factor(const std::vector<AnyColumns>& values, bool is_afresh) {
  run_timed(factor_name, seconds_.factor,
            [&] { batch().factor(listed_values(batch().roster(), values), is_afresh); });
}

void BatchPhases::solve(AnyColumns b, AnyColumns x, Operation operation) {
  run_timed(solve_name, seconds_.solve,
            [&] { batch().solve(packed_sides(batch().roster(), b, x, type_), operation); });
}

void BatchPhases::solve(std::vector<AnyColumns> b, std::vector<AnyColumns> x, Operation operation) {
  run_timed(solve_name, seconds_.solve,
            [&] { batch().solve(listed_sides(batch().roster(), b, x, type_), operation); });
}

Offset BatchPhases::size() const { return batch_ ? batch_->roster().size() : 0; }

Outcome BatchPhases::outcome(Offset member) const {
  return guarded_result([&] {
    const Roster& roster = batch().roster();
    return roster.members[roster.checked(member)].last_call;
  });
}

Report BatchPhases::report(Offset member) const {
  return guarded_result([&] { return batch().report(batch().roster().checked(member)); });
}

Report BatchPhases::report() const {
  Report report = guarded_result([&] { return batch_ ? batch_->report() : Report{}; });
  report.seconds = seconds_;
  return report;
}

MemoryEstimate BatchPhases::memory_estimate() const {
  return guarded_result([&] { return batch().memory_estimate(); });
}

Inertia BatchPhases::inertia(Offset member) {
  Inertia inertia;
  run_public_call("corbel: inertia of a member", settings_,
                  [&] { inertia = batch().inertia(batch().roster().checked(member)); });
  return inertia;
}

AnySolver& BatchPhases::solver(Offset member) {
  AnySolver* solver = nullptr;
  run_public_call("corbel: solver of a member", settings_,
                  [&] { solver = &batch().lend_solver(batch().roster().checked(member)); });
  return *solver;
}

void BatchPhases::set_stream(CUstream_st* stream) {
  settings_.stream = stream;
  if (batch_) batch_->follow_settings();
}

void BatchPhases::set_tolerance(double tolerance) {
  guarded([&] { settings_.set_tolerance(tolerance); });
  if (batch_) batch_->follow_settings();
}

void BatchPhases::refactor_async(AnyColumns values) {
  run_public_call(factor_name, settings_,
                  [&] { batch().refactor_async(packed_values(batch().roster(), values)); });
}

void BatchPhases::solve_async(AnyColumns b, AnyColumns x, Operation operation) {
  run_public_call(solve_name, settings_, [&] {
    batch().solve_async(packed_sides(batch().roster(), b, x, type_), operation);
  });
}

AsyncStatus BatchPhases::async_status() {
  return guarded_result([&] { return batch().async_status(); });
}

Offset BatchPhases::generation() const {
  return earlier_generations_ + (batch_ ? batch_->generation() : 0);
}

}  // namespace corbel
