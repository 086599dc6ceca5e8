// What a batch tells of a member, and of itself.
#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "batch/batch.hpp"

namespace corbel {
namespace {

constexpr const char* ill_conditioned =
    "the matrix is ill-conditioned, so x may have few correct digits";

/// A NaN, which stands for no check, prevails.
void raise(double& largest, double error) {
  if (error > largest || std::isnan(error)) largest = error;
}

void add_member(Report& sum, const Report& part, Index member) {
  if (member == 0) {
    sum.kind = part.kind;
    sum.ordering = part.ordering;
    sum.precision = part.precision;
    sum.inertia = Inertia{};
  }
  if (part.kind != sum.kind) sum.kind = Kind::automatic;
  if (part.ordering != sum.ordering) sum.ordering = Ordering::automatic;
  if (part.precision == Precision::mixed) sum.precision = Precision::mixed;
  for (const auto count :
       {&Report::n, &Report::nonzeros, &Report::factor_nonzeros, &Report::predicted_bytes,
        &Report::perturbed_pivots, &Report::delayed_pivots, &Report::rank_deficiency,
        &Report::peak_bytes, &Report::fronts}) {
    sum.*count += part.*count;
  }
  sum.factor_flops += part.factor_flops;
  if (sum.inertia && part.inertia) {
    sum.inertia->positive += part.inertia->positive;
    sum.inertia->negative += part.inertia->negative;
    sum.inertia->zero += part.inertia->zero;
  } else {
    sum.inertia.reset();
  }
  raise(sum.backward_error, part.backward_error);
  raise(sum.componentwise_error, part.componentwise_error);
  raise(sum.schur_error, part.schur_error);
  sum.refinement_steps = std::max(sum.refinement_steps, part.refinement_steps);
  sum.krylov_steps = std::max(sum.krylov_steps, part.krylov_steps);
  if (sum.status == Status::ok && part.status != Status::ok) {
    sum.status = part.status;
    sum.status_message = about_member(member, part.status_message);
    sum.failed_row = part.failed_row;
    sum.failed_position = part.failed_position;
  }
}

/// Counts the members of which something is to be said, and says it of the first.
class Remark {
 public:
  void note(Index member, std::string_view text) {
    if (count_++ == 0) first_ = about_member(member, text);
  }
  void add_to(std::vector<std::string>& lines, const char* subject) const {
    if (count_ == 0) return;
    lines.push_back(fmt::format("{} for {} member{}, first for {}", subject, count_,
                                count_ == 1 ? "" : "s", first_));
  }

 private:
  Index count_ = 0;
  std::string first_;
};

}  // namespace

Report Batch::figures_of(Index member) const {
  const Shape& shape = together_->shape_of(member);
  const MemberFactors& factors = together_->factors_of(member);
  const MemberSolution& solution = together_->solution_of(member);
  Report report = shape.report();
  if (!roster_.members[member].has_factors()) return report;
  report.perturbed_pivots = factors.perturbed;
  if (factors.shows_inertia && shape.has_inertia()) {
    report.inertia = {report.n - factors.negative, factors.negative, 0};
  }
  const double unchecked = std::numeric_limits<double>::quiet_NaN();
  report.backward_error = settings_.check ? solution.backward_error : unchecked;
  report.componentwise_error = settings_.check ? solution.componentwise_error : unchecked;
  report.refinement_steps = solution.refinement_steps;
  return report;
}

Report Batch::report(Index member) const {
  if (const Report* own = own_.report(member)) {
    Report report = *own;
    if (!is_seated(member) && report.device == Device::cpu) report.device_reason = cpu_reason_;
    if (const char* reason = leaves_[member].reason) {
      report.device_reason = "the member has left the batch's shared factors";
      report.steps.insert(report.steps.begin(), fmt::format("a solver of its own: {}", reason));
    }
    return report;
  }
  if (!is_seated(member)) return {};
  Report report = figures_of(member);
  report.device_name = together_->choice().name;
  report.device_reason = together_->choice().reason;
  if (together_->shape_of(member).is_matched()) {
    report.steps.emplace_back("weighted matching and scaling");
  }
  if (together_->solution_of(member).is_large) report.warnings.emplace_back(ill_conditioned);
  return report;
}

Report Batch::report() const {
  Report sum;
  Remark left;
  Remark warned;
  const Report* on_gpu = nullptr;
  for (Index m = 0; m < roster_.size(); ++m) {
    if (leaves_[m].reason != nullptr) left.note(m, leaves_[m].reason);
    if (const Report* own = own_.report(m)) {
      add_member(sum, *own, m);
      if (!own->warnings.empty()) warned.note(m, own->warnings.front());
      if (own->device == Device::gpu) on_gpu = own;
    } else if (is_seated(m)) {
      add_member(sum, figures_of(m), m);
      if (together_->solution_of(m).is_large) warned.note(m, ill_conditioned);
    }
  }
  left.add_to(sum.steps, "solvers of their own");
  warned.add_to(sum.warnings, "warnings");

  DeviceChoice choice = together_ ? together_->choice() : choose_cpu(cpu_reason_, settings_);
  if (!together_ && on_gpu != nullptr) {
    choice = {Device::gpu, on_gpu->device_name, on_gpu->device_reason};
  }
  sum.device = choice.device;
  sum.device_name = std::move(choice.name);
  sum.device_reason = std::move(choice.reason);
  if (together_ && together_->executor() != nullptr) {
    sum.peak_bytes += together_->executor()->peak_bytes();
  }
  return sum;
}

MemoryEstimate Batch::memory_estimate() const {
  MemoryEstimate sum = together_ ? together_->memory_estimate() : MemoryEstimate{};
  for (Index m = 0; m < roster_.size(); ++m) {
    const AnySolver* solver = is_seated(m) ? nullptr : own_.nearest(m);
    if (solver == nullptr) continue;
    const MemoryEstimate part =
        std::visit([](const auto& typed) { return typed.memory_estimate(); }, *solver);
    sum.device_permanent += part.device_permanent;
    sum.device_peak += part.device_peak;
    sum.host_permanent += part.host_permanent;
    sum.host_peak += part.host_peak;
  }
  return sum;
}

}  // namespace corbel
