// A matrix on several ranks: each one's plan, and the executor that holds its values.
#pragma once

#include <corbel/communicator.hpp>

#include <memory>
#include <optional>

#include "distributed/study.hpp"
#include "numeric/distributed/executor/executor.hpp"
#include "solver/basic_system.hpp"

namespace corbel::distributed {

/// What a rank knows of its latest analysis, even after a failure has cost it its RankSystem.
struct Outlook {
  std::shared_ptr<const Structure> outline;
  MemoryEstimate memory;
  Offset device_minimum = 0;
  /// Held in host memory beside what the executor counts: between calls, and during the analysis.
  Offset plan_bytes = 0;
  Offset analysis_bytes = 0;
};

/// One rank's end of it. All calls are collective, and take the values of its cross in pattern
/// order. It refers to what it is made of, and is of no use after an error that not all ranks found
/// alike.
template <class T>
class RankSystem final : public BasicSystem<T> {
 public:
  /// Analyses, with `values` if there are any. The analysis may use `analysis_threads`.
  RankSystem(const Communicator& communicator, const Input& input,
             std::optional<std::span<const T>> values, const Settings& settings,
             int analysis_threads, Report& report, Outlook& outlook);

  void load(std::span<const T> values, Start start) override;
  FactorSummary factor(Precision precision, FactorRequest request) override;
  bool move_to_cpu(const std::string& reason) override;
  [[nodiscard]] double one_norm() override;

 private:
  using BasicSystem<T>::settings_, BasicSystem<T>::report_, BasicSystem<T>::kind_,
      BasicSystem<T>::loads_, BasicSystem<T>::preparation_, BasicSystem<T>::structure_,
      BasicSystem<T>::workbench_, BasicSystem<T>::scaling_is_stale_;

  [[nodiscard]] Kind kind_of(std::span<const T> values) const override;
  [[nodiscard]] bool keeps_kind(std::span<const T> values) const override;
  [[nodiscard]] Preparation prepare_for(Kind kind, std::span<const T> values,
                                        bool always) const override;
  [[nodiscard]] std::size_t fingerprint_of(std::span<const T> values) const override;
  void analyse() override;

  void choose_device();
  void use_cpu(const std::string& reason);
  void predict();
  void find_room();
  void find_device_with_room();
  void open_device();
  void plan(Precision precision);

  const Communicator& communicator_;
  comm::Group group_;
  const Input& input_;
  Study<T> study_{group_, input_, settings_};
  int analysis_threads_;
  Outlook& outlook_;

  std::shared_ptr<const Assignment> assignment_;
  Offset gathered_bytes_ = 0;
  RankExecutor<T>* executor_ = nullptr;  ///< the workbench's
  std::optional<Precision> planned_;     ///< absent when stale
  /// The bytes that it may hold on its device; 0 is no limit. One that was set for a GPU does not
  /// bind the CPU that takes over.
  Offset room_ = settings_.memory_limit;
  bool has_moved_ = false;
};

}  // namespace corbel::distributed
