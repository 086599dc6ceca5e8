// What stands behind a DistributedSolver on one rank: its phases, and what becomes of failures.
#pragma once

#include <corbel/distributed_solver.hpp>

#include <memory>
#include <optional>

#include "distributed/operands.hpp"
#include "distributed/system.hpp"
#include "solver/ladder.hpp"

namespace corbel::distributed {

/// Functions that DistributedSolver has too are as described there. Every rank runs the ladder and
/// the checked solve, on numbers that are the same on all, and so takes the same steps.
template <class T>
class RankPhases {
 public:
  /// Collective. Rank 0 analyses with `analysis_threads`; 0 is as many as the options say, or by
  /// default all that the host has, since the other ranks only wait.
  RankPhases(Communicator communicator, Options options, Overlap overlap, int analysis_threads = 0);
  RankPhases(const RankPhases&) = delete;
  RankPhases& operator=(const RankPhases&) = delete;
  ~RankPhases() = default;

  void analyse(const SparseView<T>& a, RowRange rows);
  void factor(std::span<const T> values, Start start);
  /// `as_given` puts b and x in the rows that this rank gave of A.
  void solve(DenseRows<const T> b, DenseRows<T> x, bool as_given, Operation operation);

  Inertia inertia();
  LogDeterminant<T> log_determinant();
  double condition_estimate();
  [[nodiscard]] MemoryEstimate memory_estimate() const;
  [[nodiscard]] Offset device_minimum() const;
  [[nodiscard]] EliminationOrder elimination_order() const;

  [[nodiscard]] Settings& settings() { return *settings_; }
  [[nodiscard]] const Report& report() const { return report_; }

 private:
  struct Engine {
    Engine(RankPhases& phases, std::optional<std::span<const T>> values);

    RankSystem<T> system;
    Ladder<T> ladder;
  };

  /// What a rank tells the others as each call begins.
  struct State {
    double tolerance;
    bool was_cut_short;
    bool has_input;
    bool has_engine;
    bool is_loaded;
    bool can_solve;
    bool has_rescued;
  };

  /// Runs a collective call. Its time goes to `seconds`, unless that is null.
  template <class Work>
  void run(const char* name, double Report::Seconds::*seconds, const Work& work);
  void begin(const char* name);
  void fall_in_step(std::span<const State> all);
  void record(double Report::Seconds::*seconds, double elapsed);
  void start_engine(std::optional<std::span<const T>> values);
  /// Takes the values of the cross, in pattern order.
  void factor_own(std::span<const T> values, Start start);
  [[nodiscard]] const Input& input() const;
  Engine& factored();

  Communicator communicator_;
  comm::Group group_;
  Overlap overlap_;
  int analysis_threads_;
  std::optional<Settings> settings_;  ///< absent only while the ranks check their options
  Report report_;
  std::optional<Input> input_;
  Outlook outlook_;
  /// Null after a failure that has left the ranks at odds. The next call then analyses again.
  std::unique_ptr<Engine> engine_;
  bool has_values_ = false;  ///< the engine's latest `factor` succeeded
  /// The last call failed, and perhaps not at the same point on all ranks.
  bool was_cut_short_ = false;
  /// The values of an engine that was given up during a solve, until they are factored again.
  std::optional<Array<T>> rescued_;
};

}  // namespace corbel::distributed
