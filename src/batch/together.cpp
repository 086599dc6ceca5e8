#include "batch/together.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "batch/teamwork.hpp"
#include "solver/journal.hpp"
#include "solver/memory.hpp"

namespace corbel {

Together::Together(const Roster& roster, std::span<const Index> members,
                   std::span<const AnyColumns> values, const Settings& settings, ScalarType type)
    : roster_(roster),
      settings_(settings),
      type_(type),
      index_of_(roster.size(), none),
      roles_(members.size()),
      known_loads_(members.size()),
      shapes_(roster.is_uniform ? 1 : members.size()) {
  for (const Index member : members) {
    index_of_[member] = static_cast<Index>(seats_.size());
    shape_of_.push_back(roster.is_uniform ? 0 : index_of_[member]);
    seats_.push_back(roster.members[member].seat);
  }
  const auto pattern_of = [&](Offset shape) { return roster.members[members[shape]].pattern; };
  const Settings each = settings_for(std::ssize(shapes_));
  share_out(settings_, std::ssize(shapes_), [&](Offset shape) {
    roster.concerning_pattern(pattern_of(shape), [&] {
      shapes_[shape].emplace(roster.patterns[pattern_of(shape)].view(), type, each);
    });
  });
  std::vector<Lesson> lessons;
  for (Index shape = 0; shape < std::ssize(shapes_); ++shape) {
    if (values[pattern_of(shape)].rows > 0) lessons.push_back({shape, values[pattern_of(shape)]});
  }
  study(std::move(lessons));
  analyse();
  choose();
}

Settings Together::settings_for(Offset shapes) const {
  return shapes > 1 ? for_one_thread(settings_) : settings_;
}

bool Together::is_active(Index index) const {
  return roster_.members[seats_[index].member].is_active;
}

Offset Together::predicted_bytes() const {
  Offset bytes = 0;
  for (const Index shape : shape_of_) bytes += shapes_[shape]->report().predicted_bytes;
  return bytes;
}

MemoryEstimate Together::memory_estimate() const {
  MemoryEstimate estimate{predicted_bytes(), predicted_bytes()};
  for (const std::optional<Shape>& shape : shapes_) estimate.host_permanent += shape->host_bytes();
  // The forests' structures and schedules are built on the host, and then dropped.
  estimate.host_peak = estimate.host_permanent;
  const Offset copies =
      roster_.is_uniform ? members_per_forest(std::ssize(seats_), seats_[0].rows) : 1;
  for (const std::optional<Shape>& shape : shapes_) {
    estimate.host_peak += copies * shape->planning_bytes();
  }
  return estimate;
}

/// No shape may have two lessons.
void Together::study(std::vector<Lesson> lessons) {
  if (lessons.empty()) return;
  std::vector<ColumnsCopy> copies(lessons.size(), {type_, settings_.stream});
  for (std::size_t k = 0; k < lessons.size(); ++k) {
    lessons[k].values = copies[k].on_host(lessons[k].values);
  }
  const Settings each = settings_for(std::ssize(lessons));
  std::atomic<bool> holds = std::exchange(is_planned_, false);
  share_out(settings_, std::ssize(lessons), [&](Offset k) {
    const Lesson& lesson = lessons[k];
    if (shapes_[lesson.shape]->study(lesson.values, lesson.is_indefinite, each)) holds = false;
  });
  is_planned_ = holds;
}

void Together::study_first_values(const Operands& values) {
  std::vector<Lesson> lessons;
  for (Index index = 0; index < std::ssize(seats_); ++index) {
    const Index shape = shape_of_[index];
    if (!is_active(index) || shapes_[shape]->is_studied()) continue;
    const Lesson lesson{shape, values.of(seats_[index], type_)};
    // In a uniform batch the next member stands in for one whose values are invalid.
    roster_.is_uniform ? study({lesson}) : lessons.push_back(lesson);
  }
  study(std::move(lessons));
}

/// If the plan does not suit most members, the values that it came from were not typical.
void Together::study_misfits() {
  std::vector<Lesson> lessons;
  Index misfits = 0;
  Index candidates = 0;
  for (Index index = 0; index < std::ssize(seats_); ++index) {
    const MemberFactors& factors = factors_[index];
    if (!is_active(index) || factors.verdict == Verdict::non_finite) continue;
    ++candidates;
    if (factors.verdict == Verdict::sound && factors.is_stable) continue;
    if (misfits++ > 0 && roster_.is_uniform) continue;
    lessons.push_back(
        {shape_of_[index], executor_->values_of(index), factors.verdict == Verdict::not_definite});
  }
  if (2 * misfits > candidates) study(std::move(lessons));
}

void Together::analyse() {
  announce(settings_, "analysis");
  Offset rows = 0;
  for (const Seat& seat : seats_) rows += seat.rows;
  const Settings each = settings_for(std::ssize(shapes_));
  share_out(settings_, std::ssize(shapes_), [&](Offset k) {
    shapes_[k]->analyse(static_cast<double>(rows) / seats_[k].rows, each);
  });
}

void Together::choose() {
  const ScalarType factors = settings_.precision == Precision::mixed ? type_.single() : type_;
  Workload work;
  work.scalar_bytes = factors.bytes;
  work.single_precision = factors.is_single();
  work.gpu_bytes = [&] { return predicted_bytes(); };
  for (const Index shape : shape_of_) shapes_[shape]->add_member_to(work);
  choice_ = choose_device(work, settings_);
}

void Together::plan() {
  if (is_planned_) return;
  if (!choice_.gpu) throw DeviceError("a GPU was requested, but " + choice_.reason);
  analyse();
  require_within(settings_.memory_limit, "the memory limit", predicted_bytes());
  require_within(choice_.gpu->total_bytes, "the GPU's memory", predicted_bytes());
  require_host_memory("the plan", static_cast<double>(memory_estimate().host_peak));
  if (!executor_) {
    const ScalarType factors = settings_.precision == Precision::mixed ? type_.single() : type_;
    executor_ = cuda::make_batch_executor(
        seats_,
        {type_, factors, settings_.check, settings_.standards(settings_.precision),
         settings_.async_refinement_steps},
        shapes_[0]->problem().shift, settings_.for_executor());
  }
  std::vector<SharedPlan> plans;
  for (const std::optional<Shape>& shape : shapes_) plans.push_back(shape->plan());
  has_factored_ = false;
  executor_->plan(plans, shape_of_);
  is_planned_ = true;
}

void Together::require_plan() const {
  if (has_factors()) return;
  throw InputError("the batch has no factors; a call of factor must come to an end first");
}

void Together::publish_roles() {
  if (!executor_) return;
  for (Index index = 0; index < std::ssize(seats_); ++index) {
    roles_[index].is_active = is_active(index);
  }
  if (roles_ == published_roles_) return;
  executor_->set_roles(roles_);
  published_roles_ = roles_;
}

void Together::factor(const Operands& values, bool is_afresh) {
  const bool may_learn = is_afresh || !has_factored_;
  const auto attempt = [&] {
    plan();
    announce(settings_, "factorization");
    publish_roles();
    executor_->factor(values,
                      is_afresh ? BatchExecutor::Call::factor : BatchExecutor::Call::refactor);
    has_factored_ = true;
    factors_ = executor_->review();
  };
  study_first_values(values);
  attempt();
  if (may_learn) study_misfits();
  if (!is_planned_) attempt();
}

void Together::refactor_async(const Operands& values) {
  require_plan();
  executor_->factor(values, BatchExecutor::Call::refactor_async);
}

void Together::review() {
  require_plan();
  factors_ = executor_->review();
}

void Together::solve(Operation operation, const Operands& b, const Operands& x) {
  require_plan();
  publish_roles();
  solutions_ = executor_->solve(operation, b, x);
}

void Together::solve_async(Operation operation, const Operands& b, const Operands& x) {
  require_plan();
  executor_->solve_async(operation, b, x);
}

bool Together::take_news_of(Index member) {
  const unsigned loads = factors_of(member).loads;
  return std::exchange(known_loads_[index_of_[member]], loads) != loads;
}

const MemberFactors& Together::factors_of(Index member) const {
  static constexpr MemberFactors unknown;
  return factors_.empty() ? unknown : factors_[index_of_[member]];
}

const MemberSolution& Together::solution_of(Index member) const {
  static const MemberSolution unknown;
  return solutions_.empty() ? unknown : solutions_[index_of_[member]];
}

AnyColumns Together::values_of(Index member) const {
  return executor_->values_of(index_of_[member]);
}

}  // namespace corbel
