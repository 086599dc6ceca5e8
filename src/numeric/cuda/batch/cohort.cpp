#include "numeric/cuda/batch/cohort.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "symbolic/concatenation.hpp"

namespace corbel::cuda::batch {
namespace {

/// With about four rows a thread, small members leave room for many blocks on a multiprocessor.
int threads_for(Index rows) {
  return std::clamp(static_cast<int>(std::bit_ceil(rows / 4U)), 64, most_threads);
}

/// Gives each member its place among the values, which does not depend on the plans' methods.
Offset place_values(std::span<const SharedPlan> plans, bool is_shifted, std::span<Member> members) {
  Offset end = 0;
  for (Member& member : members) {
    const SharedPlan& plan = plans[member.layout];
    member.given = member.ordered = std::exchange(end, end + member.seat.values);
    if (is_shifted || !plan.map->sources.empty() || !plan.map->starts.empty()) {
      member.ordered = std::exchange(end, end + plan.pattern->size());
    }
  }
  return end;
}

}  // namespace

FactorRequest request_for(Method method, const BatchRules& rules) {
  const Standards& standards = rules.standards;
  FactorRequest request = standards.request(standards.singularity_threshold, !rules.check);
  request.method = method;
  return for_local_pivoting(request);
}

Cohort::Cohort(Context& context, std::span<const double> shift) : context_(context) {
  shift_.assign(shift);
}

void Cohort::plan(std::span<const Seat> seats, std::span<const SharedPlan> plans,
                  std::span<const Index> plan_of_member, Batch& batch) {
  groups_.clear();
  std::vector<Member> members;
  for (Index m = 0; m < std::ssize(seats); ++m) members.push_back({seats[m], m, plan_of_member[m]});
  const Offset values = place_values(plans, shift_.data() != nullptr, members);
  first_given_.clear();
  for (const Member& member : members) first_given_.push_back(member.given);

  const auto method_of = [&](const Member& member) { return plans[member.layout].method; };
  std::ranges::stable_sort(members, {}, method_of);
  Offset entries = 0;
  Offset rows = 0;
  Index most_rows = 0;
  const bool is_uniform = plans.size() == 1;
  const Offset most_members =
      is_uniform ? members_per_forest(std::ssize(seats), seats[0].rows) : std::ssize(seats);
  for (auto member = members.begin(); member != members.end();) {
    Group group{method_of(*member),
                static_cast<Index>(member - members.begin()),
                0,
                entries,
                rows,
                nullptr};
    std::vector<const Structure*> parts;
    for (Index fronts = 0; member != members.end() && method_of(*member) == group.method &&
                           group.members < most_members;
         ++member) {
      const Structure& part = *parts.emplace_back(plans[member->layout].structure.get());
      member->first_entry = std::exchange(entries, entries + std::ssize(part.entries));
      member->first_row = std::exchange(rows, rows + part.n);
      member->first_front = std::exchange(fronts, fronts + part.fronts());
      most_rows = std::max(most_rows, part.n);
      ++group.members;
    }
    const bool has_twin = is_uniform && !groups_.empty() && groups_.back().members == group.members;
    group.forest = has_twin ? groups_.back().forest->twin()
                            : make_forest(context_, concatenate(parts, context_.threads()),
                                          batch.rules.factor_scalar);
    groups_.push_back(std::move(group));
  }

  const Offset exponents = groups_.back().method == Method::lu ? 2 * rows : rows;
  batch.members = members_.assign(members);
  batch.member_count = static_cast<Index>(members.size());
  batch.threads = threads_for(most_rows);
  batch.layouts = layouts_.assign(plans, batch.rules.scalar);
  batch.values = values_.reserve(values * batch.rules.scalar.bytes);
  batch.exponents = exponents_.reserve(exponents);
  batch.rows = rows;
  steps_.reserve(exponents);
  entries_.reserve(entries * batch.rules.factor_scalar.bytes);
  is_new_plan_ = true;
}

void Cohort::load(const Batch& batch, const Operands& values, bool is_afresh) {
  load_members(context_, {batch, values, is_new_plan_, is_afresh, shift_.data(), steps_.data(),
                          entries_.data()});
  is_new_plan_ = false;
}

void Cohort::factor(const Batch& batch) {
  const Method indefinite = batch.rules.scalar.is_complex ? Method::ldlh : Method::ldlt;
  for (const Group& group : groups_) {
    const bool is_replaced = group.method == Method::cholesky && !uses_cholesky_;
    InspectArguments result =
        group.forest->factor(entries_.data() + group.first_entry * batch.rules.factor_scalar.bytes,
                             request_for(is_replaced ? indefinite : group.method, batch.rules));
    result.batch = batch;
    result.batch.members += group.first_member;
    result.batch.member_count = group.members;
    inspect_members(context_, result);
  }
}

void Cohort::sweep(const SolveArguments& arguments, Operation operation) {
  const Offset row_bytes = Offset{arguments.width} * arguments.batch.rules.factor_scalar.bytes;
  for (const Group& group : groups_) {
    group.forest->solve(static_cast<std::byte*>(arguments.work) + group.first_row * row_bytes,
                        arguments.width, operation);
  }
}

bool Cohort::give_up_cholesky() { return std::exchange(uses_cholesky_, false); }

bool Cohort::return_to_cholesky() { return !std::exchange(uses_cholesky_, true); }

}  // namespace corbel::cuda::batch
