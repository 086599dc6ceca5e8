// A matrix as the ladder sees it, whether one device holds it or several ranks do.
#pragma once

#include <corbel/report.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "solver/preparation.hpp"
#include "solver/problem.hpp"
#include "solver/workbench.hpp"

namespace corbel {

struct AnalysisRequest;

enum class Start {
  as_analysed,  ///< the very values that the analysis saw
  afresh,
  continued,  ///< keep what earlier values needed
};

/// Learns from the values: their kind, their matching and their scaling. Derived classes plan and
/// factor. With several ranks, each has some rows in its Problem, and all decide alike.
template <class T>
class BasicSystem {
 public:
  BasicSystem(const BasicSystem&) = delete;
  BasicSystem& operator=(const BasicSystem&) = delete;
  virtual ~BasicSystem() = default;

  /// Takes new values. Unless they continue a sequence, returns to the device first chosen.
  virtual void load(std::span<const T> values, Start start) = 0;
  /// The method is the kind's; the request's is ignored.
  virtual FactorSummary factor(Precision precision, FactorRequest request) = 0;
  /// Says that values were loaded that the host has not seen, as a graph may do.
  void note_unseen_values();

  // Each of these works on the loaded values. Those that return true call for new factors.

  /// Values in device memory are taken to have their kind's symmetry, until this looks.
  bool confirm_kind();
  void give_up_cholesky();
  void retry_cholesky();
  /// Matches and scales for these very values, unless that has been done.
  bool rematch();
  /// Keeps the matching's permutation, but leaves the scaling to equilibration alone.
  bool scale_plainly();
  virtual bool move_to_cpu(const std::string& reason) = 0;
  /// For vectors that did not fit beside the factors, which have this precision.
  virtual bool make_room(Precision /*precision*/) { return false; }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool kind_is_confirmed() const { return kind_is_confirmed_; }
  [[nodiscard]] bool is_matched() const { return preparation_.is_matched(); }
  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] Index n() const { return problem_.part ? problem_.part->n : problem_.pattern->n; }
  [[nodiscard]] Index border() const { return static_cast<Index>(problem_.border.size()); }
  /// Analyses again if an exception cut that short. Of several ranks, each has only the orders.
  [[nodiscard]] const Structure& structure();
  /// For the present kind and preparation, to which it refers.
  [[nodiscard]] AnalysisRequest analysis_request(Device device) const;
  [[nodiscard]] Workbench<T>& workbench() { return *workbench_; }
  /// Whether the executor holds values.
  [[nodiscard]] bool is_loaded() const { return loads_ > 0 && workbench_ != nullptr; }
  /// ‖A‖₁ of the loaded values.
  [[nodiscard]] virtual double one_norm() = 0;

 protected:
  static constexpr const char* matching_step = "weighted matching and scaling";

  BasicSystem(Problem problem, const Settings& settings, Report& report);
  /// Shares another's analysis.
  BasicSystem(const BasicSystem& other, const Settings& settings, Report& report);

  /// Learns from values in host memory and in pattern order, as those below are too.
  void study(std::span<const T> values);
  /// What `load` begins with. Returns as the next does.
  bool take_note_of(std::span<const T> values, Start start);
  /// Learns what it can from the caller's new values without a download, unless they are the first.
  /// Returns whether the first values have overturned the analysis.
  bool look_at(std::span<const T> values);
  /// Puts its counts in the report.
  void describe(const Structure& structure);

  [[nodiscard]] virtual Kind kind_of(std::span<const T> values) const = 0;
  [[nodiscard]] virtual bool keeps_kind(std::span<const T> values) const = 0;
  [[nodiscard]] virtual Preparation prepare_for(Kind kind, std::span<const T> values,
                                                bool always) const = 0;
  [[nodiscard]] virtual std::size_t fingerprint_of(std::span<const T> values) const = 0;
  /// Sets `structure_`.
  virtual void analyse() = 0;

  const Settings& settings_;
  Report& report_;
  Problem problem_;
  HostValues<T> host_;

  Kind kind_ = Kind::automatic;
  /// The number of calls of `load` that have succeeded.
  Offset loads_ = 0;
  Preparation preparation_;
  std::shared_ptr<const Structure> structure_;  ///< null when stale
  /// The times that the executor has freed device memory, which it counts until it is destroyed.
  Offset releases_ = 0;
  std::unique_ptr<Workbench<T>> workbench_;
  bool scaling_is_stale_ = false;

 private:
  void adopt(Kind kind, Preparation preparation, std::span<const T> values);
  [[nodiscard]] bool has_studied(std::span<const T> values) const;
  bool check_kind(std::span<const T> values);
  [[nodiscard]] bool symmetry_is_given() const;

  /// The fingerprint of the values that the kind and the preparation come from.
  std::optional<std::size_t> studied_values_;
  bool kind_is_confirmed_ = false;
  bool matching_is_fresh_ = false;
};

}  // namespace corbel
