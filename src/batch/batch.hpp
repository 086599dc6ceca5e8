// An analysed batch. It sends each member's work to the GPU's forests or to a solver of its own,
// and moves a member from the one to the other on evidence.
#pragma once

#include <optional>
#include <vector>

#include "batch/arguments.hpp"
#include "batch/own_solvers.hpp"
#include "batch/together.hpp"

namespace corbel {

/// Operands have been checked. The object stays usable after any exception.
class Batch {
 public:
  /// One pattern for all `count` members or one for each, with its values or an empty view.
  Batch(std::span<const SparsePattern> patterns, std::span<const AnyColumns> values, Offset count,
        const Settings& settings, ScalarType type);

  [[nodiscard]] const Roster& roster() const { return roster_; }
  void set_active(std::span<const std::uint8_t> mask);
  /// Passes on the stream and the tolerance of the settings.
  void follow_settings();

  void factor(const Operands& values, bool is_afresh);
  void solve(const Sides& sides, Operation operation);

  void refactor_async(const Operands& values);
  void solve_async(const Sides& sides, Operation operation);
  AsyncStatus async_status();
  [[nodiscard]] Offset generation() const;

  /// The member keeps its own solver until it is next factored afresh.
  AnySolver& lend_solver(Index member);
  Inertia inertia(Index member);

  // These are in reports.cpp.

  [[nodiscard]] Report report(Index member) const;
  [[nodiscard]] Report report() const;
  [[nodiscard]] MemoryEstimate memory_estimate() const;

 private:
  /// Why a member of the forests has a solver of its own.
  struct Leave {
    const char* reason = nullptr;
    bool is_lent = false;
    /// The forests hold values that its solver has yet to factor.
    bool awaits_values = false;
  };

  [[nodiscard]] bool is_seated(Index member) const { return together_ && together_->has(member); }
  [[nodiscard]] Place place_of(const Seat& seat) const;
  void seat_members(std::span<const AnyColumns> values);
  /// Gives every member without a seat its own solver.
  void admit_unseated(std::span<const AnyColumns> values);
  void leave(Index member, const char* reason);
  /// Leaves, with the values that the forests hold. `serve_leavers` factors them.
  void hand_over(Index member, const char* reason);
  void serve_leavers();
  void rejoin(Index member);
  bool calls_for_new_plan();
  /// Before a factorization: those that have no more reason to be apart.
  void call_back_members(bool is_afresh);

  /// For the active members that have no seat.
  [[nodiscard]] std::vector<Job> unseated_jobs(const Operands& input, const Operands* output) const;
  [[nodiscard]] std::vector<Job> async_jobs(const Operands& input, const Operands* output) const;
  /// Of the active members, so that no call that is cut short leaves their old values in use.
  void forget_factors();
  void factor_together(const Operands& values, bool is_afresh);
  void factor_own(std::vector<Job> jobs, OwnSolvers::Start start);
  void require_room(std::span<const Job> jobs) const;
  void take_verdicts(bool ends_factorization);
  void catch_up();
  void require_factors(bool of_every_member) const;
  void solve_together(const Sides& sides, Operation operation, std::vector<Job>& jobs);
  void conclude(std::span<Job> jobs, const char* call);
  AnySolver& own_solver(Index member, const char* reason);

  /// The report of a member of the forests, without any text.
  [[nodiscard]] Report figures_of(Index member) const;

  const Settings& settings_;
  ScalarType type_;
  Roster roster_;
  OwnSolvers own_;
  std::optional<Together> together_;
  std::vector<Leave> leaves_;
  std::string cpu_reason_;  ///< if there are no forests
  /// A graph may be replayed at any time, so from then on the device may know more than the host.
  bool has_been_async_ = false;
  /// A new plan factors even the members that are not active, and its call may be cut short.
  bool lacks_verdicts_ = false;
  /// The factorizations in a row that found most members apart.
  std::uint64_t calls_deserted_ = 0;
  Offset retired_generations_ = 0;  ///< of forests that gave way to the CPU
};

}  // namespace corbel
