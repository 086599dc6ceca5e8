// A matrix on one device: its plan, and the executor that holds its values.
#pragma once

#include <corbel/report.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "solver/basic_system.hpp"
#include "solver/device_choice.hpp"

namespace corbel {

/// A change only marks what it makes stale, and `factor` rebuilds that. So the object stays usable
/// after any exception.
template <class T>
class System final : public BasicSystem<T> {
 public:
  /// Analyses. A problem that does not fit, or lacks its GPU, is refused only by `load`.
  System(Problem problem, std::span<const T> values, const Settings& settings, Report& report);
  /// Shares another's analysis.
  System(const System& other, const Settings& settings, Report& report);

  void load(std::span<const T> values, Start start) override;
  FactorSummary factor(Precision precision, FactorRequest request) override;

  // The same two for asynchronous work. They review nothing, and leave the device as it is.

  void load_unseen(std::span<const T> values);
  /// Returns nothing if it only enqueued the work.
  std::optional<FactorOutcome> factor_unseen(Precision precision, FactorRequest request);

  bool move_to_cpu(const std::string& reason) override;
  [[nodiscard]] double one_norm() override;
  /// Follows a change of the stream in the settings.
  void follow_stream();

  using BasicSystem<T>::n;
  using BasicSystem<T>::border;

  // Counts, which tell whether something that was derived earlier still holds.

  [[nodiscard]] Offset factorizations() const { return factorizations_; }
  /// Of changes to the launches that a factorization or a solve is made of.
  [[nodiscard]] Offset method_changes() const { return method_changes_; }
  /// Of those, and of the times that device memory was freed.
  [[nodiscard]] Offset generation() const { return method_changes_ + releases_; }

 private:
  using BasicSystem<T>::settings_, BasicSystem<T>::report_, BasicSystem<T>::problem_,
      BasicSystem<T>::host_, BasicSystem<T>::kind_, BasicSystem<T>::loads_,
      BasicSystem<T>::preparation_, BasicSystem<T>::structure_, BasicSystem<T>::workbench_,
      BasicSystem<T>::scaling_is_stale_, BasicSystem<T>::releases_;

  [[nodiscard]] Kind kind_of(std::span<const T> values) const override;
  [[nodiscard]] bool keeps_kind(std::span<const T> values) const override;
  [[nodiscard]] Preparation prepare_for(Kind kind, std::span<const T> values,
                                        bool always) const override;
  [[nodiscard]] std::size_t fingerprint_of(std::span<const T> values) const override;
  void analyse() override;
  void choose();
  void publish(const DeviceChoice& choice);
  void require_room() const;
  [[nodiscard]] std::unique_ptr<Workbench<T>> make_workbench(Device device,
                                                             std::shared_ptr<const ValueMap> map);
  void open_device();
  void plan(Precision precision);
  void upload(std::span<const T> values);
  FactorRequest begin_factorization(Precision precision, FactorRequest request);
  template <class Work>
  void try_gpu(Work&& work);

  Offset factorizations_ = 0;
  Offset method_changes_ = 0;
  FactorRequest last_request_;

  std::optional<DeviceChoice> choice_;  ///< absent when stale
  std::optional<Precision> planned_;    ///< likewise
  /// After a move to the CPU, the executor takes values in pattern order.
  bool has_moved_ = false;
};

}  // namespace corbel
