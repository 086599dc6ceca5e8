// A matrix on its device: its kind, its matching, its plan, and the executor that holds its values.
#pragma once

#include <corbel/report.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "solver/device_choice.hpp"
#include "solver/preparation.hpp"
#include "solver/problem.hpp"
#include "solver/workbench.hpp"

namespace corbel {

enum class Start {
  as_analysed,  ///< the very values that the analysis saw
  afresh,
  continued,  ///< keep what earlier values needed
};

/// A change only marks what it makes stale, and `factor` rebuilds that. So the object stays usable
/// after any exception.
template <class T>
class System {
 public:
  /// Analyses. A problem that does not fit, or lacks its GPU, is refused only by `load`.
  System(Problem problem, std::span<const T> values, const Settings& settings, Report& report);
  /// Shares another's analysis.
  System(const System& other, const Settings& settings, Report& report);

  /// Takes new values. Unless they continue a sequence, returns to the device first chosen.
  void load(std::span<const T> values, Start start);
  /// The method is the kind's; the request's is ignored.
  FactorSummary factor(Precision precision, FactorRequest request);

  // The same two for asynchronous work. They review nothing, and leave the device as it is.

  void load_unseen(std::span<const T> values);
  /// Returns nothing if it only enqueued the work.
  std::optional<FactorOutcome> factor_unseen(Precision precision, FactorRequest request);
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
  bool move_to_cpu(const std::string& reason);

  /// Follows a change of the stream in the settings.
  void follow_stream();

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool kind_is_confirmed() const { return kind_is_confirmed_; }
  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] Index n() const { return problem_.pattern->n; }
  [[nodiscard]] Index border() const { return static_cast<Index>(problem_.border.size()); }
  /// Analyses again if an exception cut that short.
  [[nodiscard]] const Structure& structure();
  [[nodiscard]] Workbench<T>& workbench() { return *workbench_; }
  /// Whether the executor holds values.
  [[nodiscard]] bool is_loaded() const { return loads_ > 0 && workbench_ != nullptr; }

  // Counts, which tell whether something that was derived earlier still holds.

  [[nodiscard]] Offset factorizations() const { return factorizations_; }
  /// Of changes to the launches that a factorization or a solve is made of.
  [[nodiscard]] Offset method_changes() const { return method_changes_; }
  /// Of those, and of the times that device memory was freed.
  [[nodiscard]] Offset generation() const { return method_changes_ + releases_; }

 private:
  static constexpr const char* matching_step = "weighted matching and scaling";

  void study(std::span<const T> values);
  void adopt(Kind kind, Preparation preparation, std::span<const T> values);
  void look_at(std::span<const T> values);
  [[nodiscard]] bool has_studied(std::span<const T> values) const;
  bool check_kind(std::span<const T> values);
  void analyse();
  void choose();
  void publish(const DeviceChoice& choice);
  void require_room() const;
  [[nodiscard]] std::unique_ptr<Workbench<T>> make_workbench(Device device,
                                                             std::shared_ptr<const ValueMap> map);
  void open_device();
  void plan(Precision precision);
  void upload(std::span<const T> values);
  [[nodiscard]] bool symmetry_is_given() const;
  [[nodiscard]] Preparation prepare_for(Kind kind, std::span<const T> values, bool always) const;
  FactorRequest begin_factorization(Precision precision, FactorRequest request);
  template <class Work>
  void try_gpu(Work&& work);

  const Settings& settings_;
  Report& report_;
  Problem problem_;
  HostValues<T> host_;

  Kind kind_ = Kind::automatic;
  /// The fingerprint of the values that the kind and the preparation come from.
  std::optional<std::size_t> studied_values_;
  /// The number of calls of `load` that have succeeded.
  Offset loads_ = 0;
  bool kind_is_confirmed_ = false;
  Preparation preparation_;

  bool matching_is_fresh_ = false;

  Offset factorizations_ = 0;
  Offset method_changes_ = 0;
  Offset releases_ = 0;
  FactorRequest last_request_;

  std::shared_ptr<const Structure> structure_;  ///< null when stale
  std::optional<DeviceChoice> choice_;          ///< absent when stale
  std::unique_ptr<Workbench<T>> workbench_;
  std::optional<Precision> planned_;  ///< absent when stale
  bool scaling_is_stale_ = false;
  /// After a move to the CPU, the executor takes values in pattern order.
  bool has_moved_ = false;
};

}  // namespace corbel
