// A matrix on one device: its plan, and the executor that holds its values.
#pragma once

#include <corbel/report.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "solver/basic_system.hpp"
#include "solver/device_choice.hpp"
#include "solver/memory.hpp"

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
  bool make_room(Precision precision) override;
  [[nodiscard]] double one_norm() override;
  /// Follows a change of the stream in the settings.
  void follow_stream();

  /// Whether the GPU has only factors, and not all of those need fit it.
  [[nodiscard]] bool is_hybrid() const { return hybrid_room_.has_value(); }
  [[nodiscard]] MemoryEstimate memory_estimate();
  [[nodiscard]] Offset device_minimum();

  using BasicSystem<T>::n;
  using BasicSystem<T>::border;

  // Counts, which tell whether something that was derived earlier still holds.

  [[nodiscard]] Offset factorizations() const { return factorizations_; }
  /// Of changes to the launches that a factorization or a solve is made of.
  [[nodiscard]] Offset method_changes() const { return method_changes_; }
  /// Of those, and of the times that device memory was freed.
  [[nodiscard]] Offset generation() const { return method_changes_ + releases_; }

 private:
  static constexpr const char* hybrid_step = "hybrid memory";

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
  void plan(Precision precision);
  void upload(std::span<const T> values);
  FactorRequest begin_factorization(Precision precision, FactorRequest request);
  template <class Work>
  void try_gpu(Work&& work);

  [[nodiscard]] Offset predict_on(Device device) const;
  [[nodiscard]] HybridMemory predict_hybrid(Offset room) const;
  [[nodiscard]] bool overflows_cpu() const;
  [[nodiscard]] Offset usable_gpu_bytes();
  void choose();
  void choose_memory();
  void publish(const DeviceChoice& choice);
  void require_room() const;
  [[nodiscard]] std::unique_ptr<Workbench<T>> make_workbench(Device device, bool is_hybrid,
                                                             std::shared_ptr<const ValueMap> map);
  void open_device();
  bool find_more_room(Precision precision, Pivoting pivoting, bool may_stay,
                      const std::string& reason);
  [[nodiscard]] Offset reclaimable_gpu_bytes();
  [[nodiscard]] bool lacks_room(Precision precision);
  [[nodiscard]] bool fits_as_hybrid(Precision precision);
  bool reopen_as_hybrid();
  bool move_to_hybrid(Precision precision);
  void move_values_to(Device device);

  Offset factorizations_ = 0;
  Offset method_changes_ = 0;
  FactorRequest last_request_;

  std::optional<DeviceChoice> choice_;  ///< absent when stale
  std::optional<Precision> planned_;    ///< likewise
  /// After a move, the executor takes values in pattern order.
  bool has_moved_ = false;
  /// With hybrid memory, the bytes of the GPU that it may take.
  std::optional<Offset> hybrid_room_;
  HybridMemory hybrid_memory_;
};

}  // namespace corbel
