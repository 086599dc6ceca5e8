// What the members of one pattern share on a GPU: a kind, a matching and a structure, all from the
// values of one of them.
#pragma once

#include <optional>

#include "numeric/batch_executor.hpp"
#include "solver/device_choice.hpp"
#include "solver/preparation.hpp"
#include "solver/problem.hpp"

namespace corbel {

class Shape {
 public:
  Shape(const SparsePattern& pattern, ScalarType type, const Settings& settings);

  /// Learns from values in host memory, unless they are invalid or the ones last studied.
  /// `is_indefinite` says that Cholesky has failed on them. Returns whether the plan has changed.
  bool study(AnyColumns values, bool is_indefinite, const Settings& settings);
  void forget_values() { studied_values_.reset(); }
  /// Orders the pattern, unless that has been done since the matching last changed.
  void analyse(double companions, const Settings& settings);

  [[nodiscard]] bool is_studied() const { return studied_values_.has_value(); }
  [[nodiscard]] bool is_matched() const { return preparation_.is_matched(); }
  [[nodiscard]] bool has_inertia() const;
  [[nodiscard]] const Problem& problem() const { return problem_; }
  /// What is known of a member after the analysis, without any text.
  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] SharedPlan plan() const;
  /// Roughly: what it holds, and what one member adds to a forest's plan. Like the report,
  /// these are of the last analysis, even once that is stale.
  [[nodiscard]] Offset host_bytes() const { return host_bytes_; }
  [[nodiscard]] Offset planning_bytes() const { return planning_bytes_; }
  void add_member_to(Workload& work) const;

 private:
  ScalarType type_;
  Problem problem_;
  Report report_;
  Preparation preparation_;
  std::optional<std::size_t> studied_values_;
  std::shared_ptr<const Structure> structure_;  ///< null when stale
  Index levels_ = 0;
  Offset host_bytes_ = 0;
  Offset planning_bytes_ = 0;
};

}  // namespace corbel
