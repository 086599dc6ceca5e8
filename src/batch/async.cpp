// The asynchronous calls of a batch. The forests serve all their members, even those that have
// left them, since the others' solvers may be on the CPU.
#include <algorithm>

#include "batch/batch.hpp"

namespace corbel {
namespace {

void merge(AsyncStatus& all, const AsyncStatus& part, Index member) {
  if (part.outcome > all.outcome) {
    all.outcome = part.outcome;
    all.reason = about_member(member, part.reason);
  }
  all.factorizations += part.factorizations;
  all.right_hand_sides += part.right_hand_sides;
  all.backward_error = std::max(all.backward_error, part.backward_error);
  all.componentwise_error = std::max(all.componentwise_error, part.componentwise_error);
  all.refinement_steps = std::max(all.refinement_steps, part.refinement_steps);
}

}  // namespace

std::vector<Job> Batch::async_jobs(const Operands& input, const Operands* output) const {
  if (!settings_.schur_rows.empty()) {
    throw InputError("a batch with Schur rows has no asynchronous calls; use refactor and solve");
  }
  require_factors(true);
  std::vector<Job> jobs = unseated_jobs(input, output);
  own_.require_capturable(jobs);
  return jobs;
}

void Batch::conclude(std::span<Job> jobs, const char* call) {
  for (Member& member : roster_.members) {
    if (member.is_active) member.last_call = {};
  }
  for (Job& job : jobs) roster_.members[job.member].last_call = std::move(job.outcome);
  roster_.throw_failures(call);
}

void Batch::refactor_async(const Operands& values) {
  std::vector<Job> jobs = async_jobs(values, nullptr);
  has_been_async_ = true;
  try {
    if (together_) together_->refactor_async(values);
    own_.factor(jobs, OwnSolvers::Start::async);
  } catch (const InputError&) {
    throw;  // a refusal, before any member took values
  } catch (...) {
    forget_factors();
    throw;
  }
  conclude(jobs, "factorization");
}

void Batch::solve_async(const Sides& sides, Operation operation) {
  std::vector<Job> jobs = async_jobs(sides.b, &sides.x);
  if (together_) together_->solve_async(operation, sides.b, sides.x);
  own_.solve(jobs, operation, true);
  conclude(jobs, "solve");
}

AsyncStatus Batch::async_status() {
  AsyncStatus status;
  if (BatchExecutor* executor = together_ ? together_->executor() : nullptr) {
    AsyncFindings findings = executor->async_findings();
    findings.status.reason = findings.status.outcome == AsyncOutcome::invalid_input
                                 ? "its values or b held NaN or Inf"
                                 : "its factors or its x cannot be trusted; call solve";
    merge(status, findings.status, findings.first_member);
  }
  for (Index m = 0; m < roster_.size(); ++m) {
    if (is_seated(m) || own_.find(m) == nullptr) continue;
    merge(status, std::visit([](auto& solver) { return solver.async_status(); }, *own_.find(m)), m);
  }
  return status;
}

Offset Batch::generation() const {
  Offset sum = retired_generations_;
  if (together_ && together_->executor() != nullptr) sum += together_->executor()->generation();
  for (Index m = 0; m < roster_.size(); ++m) {
    if (is_seated(m) || own_.find(m) == nullptr) continue;
    sum += std::visit([](const auto& solver) { return solver.generation(); }, *own_.find(m));
  }
  return sum;
}

}  // namespace corbel
