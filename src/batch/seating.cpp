// Which members of a batch are factored together, and where the others are.
#include <bit>
#include <limits>

#include "batch/batch.hpp"
#include "core/log.hpp"
#include "solver/journal.hpp"

namespace corbel {
namespace {

/// A matrix with fewer entries has too little work for threads to share.
constexpr Offset shared_entries = 50'000;
/// With less work than this, one core factors a hard matrix about as soon as a GPU's delayed
/// pivoting does, and the other cores are free for other members.
constexpr double gpu_worthy_flops = 1e9;

}  // namespace

Batch::Batch(std::span<const SparsePattern> patterns, std::span<const AnyColumns> values,
             Offset count, const Settings& settings, ScalarType type)
    : settings_(settings),
      type_(type),
      roster_(patterns, count, settings.stream),
      own_(roster_, settings, type),
      leaves_(roster_.size()) {
  check_typical_values(roster_, values);
  seat_members(values);
  admit_unseated(values);
}

void Batch::seat_members(std::span<const AnyColumns> values) {
  std::vector<Index> members;
  Offset entries = 0;
  Offset rows = 0;
  for (const Member& member : roster_.members) {
    const Seat& seat = member.seat;
    if (seat.values == 0 || std::max<Offset>(seat.values, seat.rows) > most_member_entries)
      continue;
    // Positions in a forest have 32 bits, and no card has the memory for that many anyway.
    if (rows + seat.rows >= std::numeric_limits<Index>::max()) break;
    members.push_back(seat.member);
    entries += seat.values;
    rows += seat.rows;
  }
  const bool suits_forests =
      members.size() > 1 && settings_.schur_rows.empty() && !settings_.delay_pivots;
  if (!suits_forests || likely_device(entries, settings_) == Device::cpu) {
    cpu_reason_ = settings_.device == Device::cpu
                      ? "requested"
                      : "there is no GPU, or too little to gain from it";
    return;
  }
  together_.emplace(roster_, members, values, settings_, type_);
  const DeviceChoice& choice = together_->choice();
  log_line(LogLevel::decision, "batch of {} members, on the {} ({}): {}", roster_.size(),
           to_string(choice.device), choice.name, choice.reason);
  if (choice.device == Device::gpu) return;
  cpu_reason_ = choice.reason;
  together_.reset();
}

Place Batch::place_of(const Seat& seat) const {
  const bool outweighs_team =
      seat.values > shared_entries && seat.values * settings_.threads > roster_.values;
  const bool may_use_gpu = settings_.device == Device::gpu ||
                           (settings_.device != Device::cpu && seat.values > most_member_entries);
  return outweighs_team || may_use_gpu ? Place::alone : Place::team;
}

void Batch::admit_unseated(std::span<const AnyColumns> values) {
  std::vector<Job> jobs;
  for (const Member& member : roster_.members) {
    const Index m = member.seat.member;
    if (is_seated(m)) continue;
    own_.admit(m, place_of(member.seat));
    jobs.push_back({m, values.empty() ? AnyColumns{} : values[member.pattern]});
  }
  if (jobs.empty()) return;
  announce(settings_, "analysis");
  if (roster_.is_uniform) {
    own_.analyse_model(place_of(roster_.members[jobs[0].member].seat), jobs[0].input);
  } else {
    own_.analyse(jobs);
  }
}

void Batch::leave(Index member, const char* reason) {
  if (own_.has(member)) return;
  log_line(LogLevel::decision, "member {} gets a solver of its own: {}", member, reason);
  const bool is_heavy = together_->shape_of(member).report().factor_flops > gpu_worthy_flops;
  own_.admit(member, is_heavy ? Place::alone : Place::team);
  together_->set_apart(member, true);
  leaves_[member] = {reason};
}

void Batch::hand_over(Index member, const char* reason) {
  leave(member, reason);
  leaves_[member].awaits_values = true;
}

void Batch::serve_leavers() {
  std::vector<Job> jobs;
  for (const Seat& seat : together_->seats()) {
    const Index m = seat.member;
    if (leaves_[m].awaits_values) jobs.push_back({m, together_->values_of(m)});
  }
  if (!jobs.empty()) factor_own(std::move(jobs), OwnSolvers::Start::continued);
}

void Batch::rejoin(Index member) {
  own_.dismiss(member);
  together_->set_apart(member, false);
  leaves_[member] = {};
}

/// Where most members have left, their values have drifted from those that the plan was made for.
/// If a new plan does not keep them either, the next attempt waits twice as long.
bool Batch::calls_for_new_plan() {
  Index active = 0;
  Index left = 0;
  for (const Seat& seat : together_->seats()) {
    if (!roster_.members[seat.member].is_active || leaves_[seat.member].is_lent) continue;
    ++active;
    left += own_.has(seat.member) ? 1 : 0;
  }
  calls_deserted_ = 2 * left > active ? calls_deserted_ + 1 : 0;
  return std::has_single_bit(calls_deserted_);
}

void Batch::call_back_members(bool is_afresh) {
  const bool plans_anew = calls_for_new_plan();
  for (const Seat& seat : together_->seats()) {
    const Index m = seat.member;
    const Member& member = roster_.members[m];
    if (!member.is_active || !own_.has(m)) continue;
    // Values that failed say nothing of the method that the next ones need.
    const bool has_failed =
        !member.has_factors() || leaves_[m].awaits_values || own_.report(m)->status != Status::ok;
    if (plans_anew) together_->study_again(m);
    if (is_afresh || (!leaves_[m].is_lent && (has_failed || plans_anew))) rejoin(m);
  }
}

AnySolver& Batch::own_solver(Index member, const char* reason) {
  catch_up();
  if (!own_.has(member) && roster_.members[member].is_factored) {
    hand_over(member, reason);
    serve_leavers();
  } else {
    leave(member, reason);
    Job job{member};
    own_.analyse({&job, 1});
  }
  return *own_.find(member);
}

AnySolver& Batch::lend_solver(Index member) {
  AnySolver& solver = own_solver(member, "it was asked for");
  leaves_[member].is_lent = true;
  return solver;
}

Inertia Batch::inertia(Index member) {
  catch_up();
  const Member& entry = roster_.members[member];
  if (!entry.has_factors()) {
    Roster::refuse(member, "there are no factors; a call of factor must succeed for it first");
  }
  if (!own_.has(member)) {
    if (const std::optional<Inertia> shown = figures_of(member).inertia) return *shown;
  }
  return std::visit([](auto& solver) { return solver.inertia(); },
                    own_solver(member, "the shared factors did not show its inertia"));
}

}  // namespace corbel
