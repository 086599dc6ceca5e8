// The factorization and the solve of a batch.
#include "batch/batch.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "solver/journal.hpp"
#include "solver/memory.hpp"
#include "solver/operands.hpp"

namespace corbel {
namespace {

constexpr const char* no_factors = "there are no factors; a call of factor must succeed first";

const char* reason_for(Verdict verdict) {
  if (verdict == Verdict::asymmetric) return "it lacked the symmetry of the others";
  if (verdict == Verdict::not_definite) return "Cholesky failed";
  return verdict == Verdict::unstable ? "its factors were unstable" : "it appeared singular";
}

/// The InputError that `refuse` throws.
template <class Refuse>
Outcome refusal(Refuse&& refuse) {
  try {
    refuse();
  } catch (const InputError& error) {
    return {error.status(), error.what()};
  }
  return {};
}

}  // namespace

void Batch::set_active(std::span<const std::uint8_t> mask) {
  if (!mask.empty() && std::ssize(mask) != roster_.size()) {
    throw InputError(fmt::format("the batch has {} members, but the mask has {} bytes",
                                 roster_.size(), mask.size()));
  }
  if (!mask.empty() && (mask.data() == nullptr || cuda::is_device_memory(mask.data()))) {
    throw InputError("the mask is not in host memory; copy it there");
  }
  for (Member& member : roster_.members) {
    member.is_active = mask.empty() || mask[member.seat.member] != 0;
  }
  if (together_) together_->publish_roles();
}

void Batch::follow_settings() {
  own_.follow_settings();
  if (BatchExecutor* executor = together_ ? together_->executor() : nullptr) {
    executor->set_stream(settings_.stream);
    executor->set_tolerance(*settings_.tolerance);
  }
}

std::vector<Job> Batch::unseated_jobs(const Operands& input, const Operands* output) const {
  std::vector<Job> jobs;
  for (const Member& member : roster_.members) {
    const Seat& seat = member.seat;
    if (!member.is_active || is_seated(seat.member)) continue;
    jobs.push_back({seat.member, input.of(seat, type_),
                    output != nullptr ? output->of(seat, type_) : AnyColumns{}});
  }
  return jobs;
}

void Batch::forget_factors() {
  for (Member& member : roster_.members) {
    if (member.is_active) member.is_factored = leaves_[member.seat.member].awaits_values = false;
  }
}

void Batch::factor(const Operands& values, bool is_afresh) {
  if (together_) call_back_members(is_afresh);
  forget_factors();
  if (together_) factor_together(values, is_afresh);

  std::vector<Job> jobs = unseated_jobs(values, nullptr);
  if (!jobs.empty()) {
    announce(settings_, "factorization");
    require_room(jobs);
  }
  factor_own(std::move(jobs), is_afresh ? OwnSolvers::Start::afresh : OwnSolvers::Start::continued);
  for (Member& member : roster_.members) {
    if (member.is_active) member.last_call = member.factorization;
  }
  roster_.throw_failures("factorization");
}

/// A GPU that was not asked for, and turns out to be full or unusable, gives way to the CPU, unless
/// it holds the only copy of some member's values.
void Batch::factor_together(const Operands& values, bool is_afresh) {
  lacks_verdicts_ = true;
  try {
    together_->factor(values, is_afresh);
  } catch (const Error& error) {
    const bool is_gpus_fault =
        error.status() == Status::out_of_memory || error.status() == Status::device_failure;
    if (!is_gpus_fault || settings_.device == Device::gpu ||
        std::ranges::any_of(together_->seats(), [&](const Seat& seat) {
          return roster_.members[seat.member].is_factored;
        })) {
      throw;
    }
    cpu_reason_ = fmt::format("the GPU failed: {}", error.what());
    for (const Seat& seat : together_->seats()) own_.admit(seat.member, place_of(seat));
    retired_generations_ = generation() + 1;
    together_.reset();
    return;
  }
  take_verdicts(true);
  serve_leavers();
}

/// No member's own solver can tell whether there is room for all.
void Batch::require_room(std::span<const Job> jobs) const {
  Offset on_gpu = together_ ? together_->predicted_bytes() : 0;
  Offset on_cpu = 0;
  Offset wanted_on_cpu = 0;
  for (const Job& job : jobs) {
    const Report* report = own_.report(job.member);
    if (report == nullptr) continue;
    (report->device == Device::gpu ? on_gpu : on_cpu) += report->predicted_bytes;
    if (report->device == Device::cpu && report->peak_bytes == 0) {
      wanted_on_cpu += report->predicted_bytes;
    }
  }
  require_within(settings_.memory_limit, "the memory limit", std::max(on_gpu, on_cpu));
  require_host_memory("the factorization", static_cast<double>(wanted_on_cpu));
}

void Batch::factor_own(std::vector<Job> jobs, OwnSolvers::Start start) {
  own_.factor(jobs, start);
  for (Job& job : jobs) {
    Member& member = roster_.members[job.member];
    member.factorization = std::move(job.outcome);
    member.is_factored = true;
    leaves_[job.member].awaits_values = false;
  }
}

void Batch::take_verdicts(bool ends_factorization) {
  for (const Seat& seat : together_->seats()) {
    const Index m = seat.member;
    if (!together_->take_news_of(m)) continue;
    Member& member = roster_.members[m];
    // After a factorization that was cut short, the news may be of the values before it.
    if (!member.is_factored && !(ends_factorization && member.is_active)) continue;
    const MemberFactors& factors = together_->factors_of(m);
    if (factors.verdict == Verdict::sound && !own_.has(m)) {
      member.factorization = {};
      member.is_factored = true;
    } else if (factors.verdict == Verdict::non_finite && !own_.has(m)) {
      member.factorization =
          refusal([&] { refuse_non_finite(together_->shape_of(m).problem(), factors.non_finite); });
      member.is_factored = true;
    } else {
      hand_over(m, reason_for(factors.verdict));
    }
  }
  lacks_verdicts_ = false;
}

void Batch::catch_up() {
  if (!together_) return;
  if (has_been_async_ || (lacks_verdicts_ && together_->has_factors())) {
    together_->review();
    take_verdicts(false);
  }
  serve_leavers();
}

void Batch::require_factors(bool of_every_member) const {
  bool has_any = false;
  bool lacks_any = false;
  for (const Member& member : roster_.members) {
    if (!member.is_active) continue;
    (member.is_factored ? has_any : lacks_any) = true;
    if (lacks_any && of_every_member) Roster::refuse(member.seat.member, no_factors);
  }
  if (lacks_any && !has_any) throw InputError(no_factors);
}

void Batch::solve(const Sides& sides, Operation operation) {
  catch_up();
  require_factors(false);
  std::vector<Job> jobs;
  bool needs_forests = false;
  for (Member& member : roster_.members) {
    const Seat& seat = member.seat;
    if (!member.is_active) continue;
    member.last_call =
        member.is_factored ? member.factorization : Outcome{Status::invalid_input, no_factors};
    if (!member.has_factors()) continue;
    if (own_.has(seat.member)) {
      jobs.push_back({seat.member, sides.b.of(seat, type_), sides.x.of(seat, type_)});
    } else {
      needs_forests = true;
    }
  }
  if (needs_forests) solve_together(sides, operation, jobs);
  own_.solve(jobs, operation, false);
  for (Job& job : jobs) roster_.members[job.member].last_call = std::move(job.outcome);

  for (const Member& member : roster_.members) {
    if (!member.is_active || member.last_call.status == Status::ok) continue;
    const AnyColumns x = sides.x.of(member.seat, type_);
    if (x.data != sides.b.of(member.seat, type_).data) fill_with_nan(x, type_, settings_.stream);
  }
  roster_.throw_failures("solve");
}

/// Adds jobs for the members that this leaves unsolved.
void Batch::solve_together(const Sides& sides, Operation operation, std::vector<Job>& jobs) {
  together_->solve(operation, sides.b, sides.x);
  std::vector<Index> leaving;
  for (const Seat& seat : together_->seats()) {
    const Index m = seat.member;
    Member& member = roster_.members[m];
    if (!member.is_active || !member.has_factors() || own_.has(m)) continue;
    const MemberSolution& solution = together_->solution_of(m);
    if (solution.non_finite_row != none) {
      member.last_call = refusal([&] {
        refuse_non_finite_operand("b", solution.non_finite_row, solution.non_finite_column,
                                  together_->shape_of(m).problem().base);
      });
    } else if (!solution.unsolved.empty()) {
      hand_over(m, "refinement missed the tolerance, or x was huge");
      leaving.push_back(m);
    }
  }
  if (!leaving.empty()) serve_leavers();
  for (const Index m : leaving) {
    Member& member = roster_.members[m];
    member.last_call = member.factorization;
    if (!member.has_factors()) continue;
    Job job{m, sides.b.of(member.seat, type_), sides.x.of(member.seat, type_)};
    // Where x is b, the other columns are solutions already.
    if (job.input.data == job.output.data) job.chosen_columns = together_->solution_of(m).unsolved;
    jobs.push_back(job);
  }
}

}  // namespace corbel
