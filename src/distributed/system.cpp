#include "distributed/system.hpp"

#include <corbel/error.hpp>

#include <algorithm>

#include <fmt/core.h>

#include "distributed/gathering.hpp"
#include "distributed/room.hpp"
#include "solver/bytes_of.hpp"
#include "solver/device_choice.hpp"
#include "solver/journal.hpp"
#include "solver/kind.hpp"
#include "solver/memory.hpp"
#include "solver/rank_estimate.hpp"

namespace corbel::distributed {
namespace {

Fellows fellows_of(const comm::Group& group, const Cross& cross) {
  return {static_cast<Index>(cross.rows.starts[group.rank()]),
          [group](std::span<double> numbers) { group.sum(numbers.data(), numbers.size()); },
          [group](std::span<double> numbers) {
            group.all_reduce(numbers.data(), numbers.size(), std::ranges::max);
          }};
}

/// The own rows of a scaling of the whole matrix, or of none.
Scaling own_part(const Scaling& whole, const Cross& cross, int rank) {
  const auto part = [&](const Array<int>& exponents) {
    if (exponents.empty()) return Array<int>(cross.own, 0);
    const auto first = exponents.begin() + cross.rows.starts[rank];
    return Array<int>(first, first + cross.own);
  };
  return {part(whole.rows), part(whole.columns)};
}

/// All ranks take rank 0's words for it.
void publish(const comm::Group& group, DeviceChoice choice, Report& report) {
  group.broadcast_vector(choice.name, 0);
  group.broadcast_vector(choice.reason, 0);
  report.device = choice.device;
  report.device_name =
      fmt::format("{} rank{}, {}", group.size(), group.size() == 1 ? "" : "s", choice.name);
  report.device_reason = std::move(choice.reason);
}

/// All ranks throw such an error together, from `find_room`, and so may catch it.
bool is_lack_of_room(const Error& error) {
  return error.status() == Status::out_of_memory || error.status() == Status::device_failure;
}

}  // namespace

template <class T>
RankSystem<T>::RankSystem(const Communicator& communicator, const Input& input,
                          std::optional<std::span<const T>> values, const Settings& settings,
                          int analysis_threads, Report& report, Outlook& outlook)
    : BasicSystem<T>(input.problem, settings, report),
      communicator_(communicator),
      group_(communicator),
      input_(input),
      analysis_threads_(analysis_threads),
      outlook_(outlook) {
  report_.nonzeros = input.cross->entries.starts.back();
  choose_device();
  if (values) {
    this->study(*values);
  } else {
    report_.kind = kind_ = guess_kind(group_, input_, settings_);
  }
  analyse();
}

template <class T>
Kind RankSystem<T>::kind_of(std::span<const T> values) const {
  return study_.find_kind(values);
}

template <class T>
bool RankSystem<T>::keeps_kind(std::span<const T> values) const {
  return study_.has_symmetry(kind_, values);
}

template <class T>
Preparation RankSystem<T>::prepare_for(Kind kind, std::span<const T> values, bool always) const {
  return study_.prepare(kind, values, always);
}

template <class T>
std::size_t RankSystem<T>::fingerprint_of(std::span<const T> values) const {
  const std::vector<std::size_t> parts =
      group_.all_gather(fingerprint(std::as_bytes(values), settings_.threads));
  return fingerprint(std::as_bytes(std::span(parts)), 1);
}

template <class T>
double RankSystem<T>::one_norm() {
  return study_.one_norm(executor_->values());
}

// The fronts are shaped for the device, and dealt out before their work is known everywhere. So the
// size of A decides.
template <class T>
void RankSystem<T>::choose_device() {
  has_moved_ = false;
  const bool is_requested = settings_.device != Device::automatic;
  Device device = group_.rank() == 0 ? likely_device(report_.nonzeros, settings_) : Device::cpu;
  group_.broadcast(&device, 1, 0);
  if (device == Device::cpu) {
    return use_cpu(is_requested ? "requested" : "there is no GPU, or too little work for one");
  }
  const cuda::GpuSearch search = cuda::find_gpu();
  if (!is_requested && !on_all(group_, search.gpu.has_value())) {
    return use_cpu("not every rank has a GPU");
  }
  const char* reason = is_requested ? "requested" : "every rank has a GPU, and work for it";
  publish(group_, {device, search.gpu ? search.gpu->name : "none", reason}, report_);
}

template <class T>
void RankSystem<T>::use_cpu(const std::string& reason) {
  publish(group_, choose_cpu(reason, settings_), report_);
}

template <class T>
void RankSystem<T>::analyse() {
  announce(settings_, "analysis");
  planned_.reset();
  AnalysisRequest request = this->analysis_request(report_.device);
  request.threads = analysis_threads_;
  const RankAnalysis analysis =
      analyse_on_first_rank(group_, *input_.cross, request, this->is_matched());
  assignment_ = std::make_shared<const Assignment>(group_, *input_.cross, *analysis.outline,
                                                   analysis.share, settings_.threads);
  outlook_.outline = structure_ = analysis.outline;
  gathered_bytes_ = analysis.gathered_bytes;
  this->describe(*structure_);
  report_.fronts = analysis.fronts;
  report_.ordering = analysis.ordering;
  predict();
}

template <class T>
void RankSystem<T>::predict() {
  const Cross& cross = *input_.cross;
  outlook_.analysis_bytes = input_.bytes() + gathered_bytes_;
  outlook_.plan_bytes = input_.bytes() + assignment_->bytes() +
                        bytes_of(structure_->row_order, structure_->column_order);
  const RankLoad load{cross.own, cross.pattern->size(), outlook_.plan_bytes,
                      outlook_.analysis_bytes};
  const RankCost cost =
      estimate_rank(*assignment_->share, load, report_.device, room_, sizeof(T), settings_);
  outlook_.memory = cost.memory;
  outlook_.device_minimum = cost.device_minimum;
  report_.predicted_bytes = std::ranges::max(group_.all_gather(cost.summary.peak_bytes));
}

template <class T>
void RankSystem<T>::find_room() {
  const bool is_cpu = report_.device == Device::cpu;
  room_ = !is_cpu ? find_gpu_room(group_, settings_) : has_moved_ ? 0 : settings_.memory_limit;
  if (structure_) predict();
  const MemoryEstimate& memory = outlook_.memory;
  const Offset need = is_cpu ? memory.host_permanent : outlook_.device_minimum;
  // The rank that needs most speaks, so that the limit which it names will do for all.
  const Offset unmet = room_ > 0 && need > room_ ? need : 0;
  const Offset most = std::ranges::max(group_.all_gather(unmet));
  group_.agree([&] {
    if (unmet == 0 || unmet < most) return;
    if (is_cpu) return require_within(room_, "the memory limit", need);
    refuse_room(
        room_,
        room_ == settings_.memory_limit ? "the memory limit" : "the rank's part of what is free",
        need, settings_.precision == Precision::full && std::is_same_v<T, DoubleOf<T>>);
  });
  require_host_room(group_, memory.host_permanent - outlook_.plan_bytes);
}

/// GPUs that were not asked for give way to the CPUs if one is full or unusable. Under a memory
/// limit they do not: a CPU needs more than the least that a GPU does.
template <class T>
void RankSystem<T>::find_device_with_room() {
  const bool may_leave = report_.device == Device::gpu && settings_.device == Device::automatic &&
                         on_all(group_, settings_.memory_limit == 0);
  try {
    find_room();
  } catch (const Error& error) {
    if (!may_leave || !is_lack_of_room(error)) throw;
    use_cpu(fmt::format("a GPU failed: {}", error.what()));
    has_moved_ = true;
    find_room();
  }
}

template <class T>
void RankSystem<T>::open_device() {
  workbench_.reset();
  find_device_with_room();
  ExecutorSettings limited = settings_.for_executor();
  limited.memory_limit = room_;
  auto executor = make_executor<T>(communicator_, input_.cross, report_.device, limited);
  executor_ = executor.get();
  // Its vectors are in host memory, whatever factors.
  workbench_ = std::make_unique<Workbench<T>>(std::move(executor), input_.cross->own, 0,
                                              Device::cpu, nullptr);
  workbench_->fellows = fellows_of(group_, *input_.cross);
  planned_.reset();
  scaling_is_stale_ = true;
}

template <class T>
void RankSystem<T>::load(std::span<const T> values, Start start) {
  if (this->n() == 0) return;
  study_.require_finite(values);
  this->take_note_of(values, start);
  if (start != Start::continued && has_moved_) {
    workbench_.reset();
    choose_device();
  }
  if (!structure_) analyse();
  if (!workbench_) open_device();
  executor_->load(values.data(), false, {});
  ++loads_;
}

template <class T>
void RankSystem<T>::plan(Precision precision) {
  if (!structure_) analyse();
  if (planned_ != precision) {
    executor_->assign(assignment_);
    executor_->plan(structure_, precision);
    planned_ = precision;
  }
  if (std::exchange(scaling_is_stale_, false)) {
    executor_->set_scaling(own_part(preparation_.scaling, *input_.cross, group_.rank()));
  }
}

template <class T>
FactorSummary RankSystem<T>::factor(Precision precision, FactorRequest request) {
  plan(precision);
  request.method = method_for<T>(kind_);
  announce(settings_, "factorization");
  return executor_->factor(request);
}

template <class T>
bool RankSystem<T>::move_to_cpu(const std::string& reason) {
  if (report_.device == Device::cpu) return false;
  const Array<T> values = executor_->values();
  note_step(report_, "moved to the CPU: " + reason);
  use_cpu("the GPU did not suffice: " + reason);
  has_moved_ = true;
  open_device();
  try {
    executor_->load(values.data(), false, {});
  } catch (...) {
    workbench_.reset();  // or it would count as loaded
    throw;
  }
  return true;
}

#define INSTANTIATE(T) template class RankSystem<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::distributed
