// The members that a GPU factors together: their shapes, their plan, and the executor.
#pragma once

#include <memory>
#include <vector>

#include "batch/roster.hpp"
#include "batch/shape.hpp"

namespace corbel {

/// Members are named by their number in the batch.
class Together {
 public:
  /// Analyses. `values` has those of each pattern, or empty views.
  Together(const Roster& roster, std::span<const Index> members, std::span<const AnyColumns> values,
           const Settings& settings, ScalarType type);

  [[nodiscard]] const DeviceChoice& choice() const { return choice_; }
  [[nodiscard]] bool has(Index member) const { return index_of_[member] != none; }
  [[nodiscard]] std::span<const Seat> seats() const { return seats_; }
  [[nodiscard]] const Shape& shape_of(Index member) const {
    return *shapes_[shape_of_[index_of_[member]]];
  }
  [[nodiscard]] Offset predicted_bytes() const;
  [[nodiscard]] MemoryEstimate memory_estimate() const;
  /// False before the first factorization, and after one that was cut short while it planned anew.
  [[nodiscard]] bool has_factors() const { return is_planned_ && has_factored_; }
  /// Null before the first factorization.
  [[nodiscard]] BatchExecutor* executor() const { return executor_.get(); }

  /// Whether a synchronous solve passes the member over.
  void set_apart(Index member, bool is_apart) { roles_[index_of_[member]].is_apart = is_apart; }
  /// Tells the device of any change in that, or in the roster's mask.
  void publish_roles();

  /// Has the member's shape learn from the next values.
  void study_again(Index member) { shapes_[shape_of_[index_of_[member]]]->forget_values(); }
  /// Factors the active members, and reviews the factors.
  void factor(const Operands& values, bool is_afresh);
  void refactor_async(const Operands& values);
  /// Brings `factors_of` up to date with asynchronous work.
  void review();
  void solve(Operation operation, const Operands& b, const Operands& x);
  void solve_async(Operation operation, const Operands& b, const Operands& x);

  /// Whether the member has taken values since this was last asked.
  [[nodiscard]] bool take_news_of(Index member);
  [[nodiscard]] const MemberFactors& factors_of(Index member) const;
  [[nodiscard]] const MemberSolution& solution_of(Index member) const;
  [[nodiscard]] AnyColumns values_of(Index member) const;

 private:
  /// A member's values, for its shape to learn from.
  struct Lesson {
    Index shape;
    AnyColumns values;
    bool is_indefinite = false;
  };

  [[nodiscard]] Settings settings_for(Offset shapes) const;
  [[nodiscard]] bool is_active(Index index) const;
  void study(std::vector<Lesson> lessons);
  void study_first_values(const Operands& values);
  void study_misfits();
  void analyse();
  void choose();
  void plan();
  void require_plan() const;

  const Roster& roster_;
  const Settings& settings_;
  ScalarType type_;
  std::vector<Index> index_of_;  ///< member -> its index in the lists below, or `none`
  std::vector<Seat> seats_;
  std::vector<Index> shape_of_;
  std::vector<Role> roles_;
  std::vector<Role> published_roles_;
  std::vector<unsigned> known_loads_;
  std::span<const MemberFactors> factors_;
  std::span<const MemberSolution> solutions_;

  std::vector<std::optional<Shape>> shapes_;
  DeviceChoice choice_;
  std::unique_ptr<BatchExecutor> executor_;
  bool is_planned_ = false;
  bool has_factored_ = false;
};

}  // namespace corbel
