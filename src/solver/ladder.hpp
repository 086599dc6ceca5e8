// Factors by the fastest method that the matrix allows, and climbs to safer ones on evidence.
#pragma once

#include <corbel/report.hpp>

#include <optional>
#include <span>
#include <string>

#include "solver/basic_system.hpp"
#include "solver/singularity.hpp"

namespace corbel {

template <class T>
class System;

/// The rungs are full precision, matching for the present values, delayed pivoting, the strictest
/// pivot threshold, and the CPU. All but the matching are remembered until `factor` starts afresh.
/// With a border, "the matrix" is the block that it leaves, and the factors must be stable.
template <class T>
class Ladder {
 public:
  Ladder(BasicSystem<T>& system, const Settings& settings, Report& report);

  void factor(std::span<const T> values, Start start);
  /// Factors again after a change or a failure. Throws InputError if there are no values.
  void ensure_factors();

  /// Throws InputError unless a call of `factor` has succeeded.
  void require_values() const;

  // For asynchronous work. Its factors are unreviewed, so `ensure_factors` makes them again.

  /// Factors by the present rung, and returns as System::factor_unseen does. `system` is the
  /// ladder's own.
  std::optional<FactorOutcome> factor_unreviewed(System<T>& system, std::span<const T> values);
  /// Takes note of unreviewed factors. Returns why a review might reject them, or nothing.
  std::string doubt_about(const FactorSummary& summary);
  /// Whether the executor holds factors, reviewed or not.
  [[nodiscard]] bool can_solve() const { return has_factors_ || is_unreviewed_; }
  [[nodiscard]] bool is_unreviewed() const { return is_unreviewed_; }
  [[nodiscard]] bool delays_pivots() const { return rung_.pivoting == Pivoting::delayed; }

  /// Looks whether the values have their kind's symmetry. True if they call for new factors.
  bool correct_kind();
  /// Matches and scales for the present values. Likewise.
  bool rematch();
  /// Moves to the next rung, if there is one. `reason` is for the report.
  bool climb(const std::string& reason);
  /// After a MemoryError: leaves the vectors to the host, if a GPU held them.
  bool make_room();
  /// For a singular matrix, whose matching may give it a needlessly wide scaling: does without.
  bool scale_plainly();
  /// Settles whether the matrix is singular, even if no pivot was suspicious.
  void examine();
  /// Climbs until the factors can stand for the matrix with no residual to check them.
  void make_exact();
  /// For a singular matrix: whether the next factors keep small pivots rather than drop them.
  void keep_small_pivots(bool keep);

  [[nodiscard]] bool is_examined() const { return is_examined_; }
  [[nodiscard]] bool drops_pivots() const { return summary_.null > 0; }
  [[nodiscard]] bool is_singular() const { return drops_pivots() || hidden_.has_value(); }
  /// Whether the factors hold a pivot that is zero but for rounding errors.
  [[nodiscard]] bool has_false_pivot() const { return keeps_small_pivots_ || hidden_.has_value(); }

 private:
  struct Rung {
    Precision precision;
    Pivoting pivoting;
    double pivot_threshold;
  };
  /// Pivots like these have been probed, and were harmless.
  struct Cleared {
    Offset perturbed;
    double smallest_pivot;
  };

  [[nodiscard]] Rung first_rung() const;
  [[nodiscard]] Standards standards() const { return settings_.standards(rung_.precision); }
  [[nodiscard]] double suspicious_pivot() const;
  [[nodiscard]] bool is_suspicious() const;
  [[nodiscard]] bool is_familiar() const;
  [[nodiscard]] bool has_runaway_growth() const;
  [[nodiscard]] bool is_stable() const;
  [[nodiscard]] bool can_pivot_strictly() const;
  [[nodiscard]] bool has_new_doubt() const;
  [[nodiscard]] bool checks_factors() const { return settings_.check || system_.border() > 0; }
  [[nodiscard]] FactorRequest request() const;

  // Each of these returns whether it calls for new factors.
  bool review();
  bool review_with_room();
  bool review_by_probe();
  bool review_singular(const Probe& probe);
  bool drop_more();
  bool drop_less();
  bool leave_cholesky(Index row);
  bool remove_doubts(const std::string& reason);
  template <class Change>
  bool change_system(Change&& change);
  bool use_full_precision(const std::string& reason);
  bool delay_pivots(const std::string& reason);
  bool stabilize(const std::string& reason);
  bool pivot_strictly(const std::string& reason);

  void forget_values();
  void forget_findings();
  void publish();

  BasicSystem<T>& system_;
  const Settings& settings_;
  Report& report_;
  Rung rung_;
  std::optional<Cleared> cleared_;
  /// Cholesky failed with mixed precision, which says little about the matrix.
  bool owes_cholesky_ = false;
  bool has_values_ = false;
  bool has_factors_ = false;
  bool is_unreviewed_ = false;
  FactorSummary summary_;

  // What is known of the present values.
  bool must_examine_ = false;
  bool is_examined_ = false;
  /// Pivots up to this are dropped. It rises above the threshold while null vectors remain, and
  /// goes back a step, for good, if that drops true pivots.
  double drop_below_ = 0;
  std::optional<double> drop_before_;
  bool drop_is_final_ = false;
  /// A null vector that no pivot reveals.
  std::optional<Probe> hidden_;
  bool keeps_small_pivots_ = false;
};

}  // namespace corbel
