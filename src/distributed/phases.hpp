// What stands behind a DistributedSolver on one rank: its phases, and what becomes of failures.
#pragma once

#include <corbel/distributed_solver.hpp>

#include <functional>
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
  [[nodiscard]] EliminationOrder elimination_order() const;

  [[nodiscard]] Settings& settings() { return *settings_; }
  [[nodiscard]] const Report& report() const { return report_; }

 private:
  struct Engine {
    Engine(RankPhases& phases, std::optional<std::span<const T>> values);

    RankSystem<T> system;
    Ladder<T> ladder;
  };

  /// Runs a collective call. Its time goes to `seconds`, unless that is null.
  void run(const char* name, double Report::Seconds::*seconds, const std::function<void()>& work);
  void begin(const char* name);
  void record(double Report::Seconds::*seconds, double elapsed);
  void start_engine(std::optional<std::span<const T>> values);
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
  /// Null after a failure that may have left the ranks at odds. `factor` then analyses again.
  std::unique_ptr<Engine> engine_;
};

}  // namespace corbel::distributed
