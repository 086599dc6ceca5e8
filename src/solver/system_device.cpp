// The half of System that finds a device, and room on it.
#include <corbel/error.hpp>

#include <algorithm>

#include <fmt/core.h>

#include "core/system.hpp"
#include "numeric/cpu/executor.hpp"
#include "numeric/cuda/factor_device.hpp"
#include "solver/journal.hpp"
#include "solver/memory.hpp"
#include "solver/system.hpp"

namespace corbel {
namespace {

/// Asking a GPU how much is free would slow a problem this small. If it does not fit after all,
/// its factorization finds that out.
constexpr Offset gpu_bytes_taken_for_granted = Offset{64} << 20;

/// An allocation that fails with this many times the prediction at hand is no lack of room.
constexpr Offset ample_room = 2;

Index tree_height(const Structure& structure) {
  Array<Index> depth(structure.fronts());
  Index height = 0;
  for (Index f = structure.fronts() - 1; f >= 0; --f) {
    depth[f] = 1 + (structure.parent[f] == none ? 0 : depth[structure.parent[f]]);
    height = std::max(height, depth[f]);
  }
  return height;
}

}  // namespace

template <class T>
Offset System<T>::predict_on(Device device) const {
  return predict_bytes(problem_, *structure_, device, sizeof(T), settings_);
}

template <class T>
HybridMemory System<T>::predict_hybrid(Offset room) const {
  return predict_hybrid_memory(problem_, *structure_, sizeof(T),
                               first_precision(problem_, settings_), room);
}

template <class T>
bool System<T>::overflows_cpu() const {
  return settings_.memory_limit > 0 && structure_ &&
         predict_on(Device::cpu) > settings_.memory_limit;
}

template <class T>
Offset System<T>::usable_gpu_bytes() {
  return cuda::usable_bytes(settings_.for_executor(&releases_));
}

template <class T>
void System<T>::choose() {
  const Precision precision = first_precision(problem_, settings_);
  const bool is_mixed = precision == Precision::mixed;
  Workload work;
  work.rows = n();
  work.levels = tree_height(*structure_);
  work.entries = static_cast<double>(problem_.pattern->size());
  work.factor_entries =
      static_cast<double>(structure_->factor_nonzeros) * (structure_->symmetric ? 1 : 2);
  work.flops = report_.factor_flops;
  work.scalar_bytes = is_mixed ? sizeof(SingleOf<T>) : sizeof(T);
  work.single_precision = is_mixed || std::is_same_v<T, SingleOf<T>>;
  work.gpu_bytes = [&] { return predict_on(Device::gpu); };
  work.fits_as_hybrid = [&](Offset room) {
    return smallest_hybrid_room(*structure_, sizeof(T), precision) <= room;
  };
  work.overflows_cpu = [&] { return overflows_cpu(); };
  DeviceChoice choice = choose_device(work, settings_);
  if (workbench_ && (workbench_->device != choice.device || has_moved_ || is_hybrid())) {
    workbench_.reset();
  }
  hybrid_room_.reset();
  publish(choice);
  choice_ = std::move(choice);
  if (choice_->device == Device::gpu) choose_memory();
}

/// Turns to hybrid memory if the ordinary way does not fit.
template <class T>
void System<T>::choose_memory() {
  const Offset bytes = report_.predicted_bytes;
  Offset room = settings_.memory_limit;
  if (choice_->gpu && bytes > gpu_bytes_taken_for_granted) {
    try {
      room = reclaimable_gpu_bytes();
    } catch (const Error& error) {
      // Opening the device meets the same trouble, and knows what to do about it.
      log_line(LogLevel::decision, "the GPU's free memory is not known: {}", error.what());
    }
  }
  if (room == 0 || bytes <= room) return;
  hybrid_room_ = room;
  publish(*choice_);
  workbench_.reset();
}

template <class T>
void System<T>::publish(const DeviceChoice& choice) {
  report_.device = choice.device;
  report_.device_name = choice.name;
  report_.device_reason = choice.reason;
  report_.host_factor_bytes = 0;
  if (hybrid_room_) {
    report_.device_reason += fmt::format("; with hybrid memory, since it may take only {}",
                                         system::format_bytes(static_cast<double>(*hybrid_room_)));
  }
  if (structure_ && hybrid_room_) {
    hybrid_memory_ = predict_hybrid(*hybrid_room_);
    report_.predicted_bytes = hybrid_memory_.device;
    report_.host_factor_bytes = hybrid_memory_.host_factors;
  } else if (structure_) {
    report_.predicted_bytes = predict_on(choice.device);
  }
  log_line(LogLevel::decision, "{} matrix of {} rows, {:.3g} flops, on the {} ({}): {}",
           to_string(kind_), n(), report_.factor_flops, to_string(choice.device), choice.name,
           report_.device_reason);
}

template <class T>
MemoryEstimate System<T>::memory_estimate() {
  const Structure& structure = this->structure();
  MemoryEstimate estimate =
      estimate_memory(problem_, structure, report_.device, report_.predicted_bytes, sizeof(T));
  if (is_hybrid()) {
    estimate.host_permanent += hybrid_memory_.host;
    estimate.host_peak = std::max(estimate.host_peak, estimate.host_permanent);
  }
  return estimate;
}

template <class T>
Offset System<T>::device_minimum() {
  if (report_.device == Device::cpu) return 0;
  return smallest_hybrid_room(this->structure(), sizeof(T), first_precision(problem_, settings_));
}

template <class T>
void System<T>::require_room() const {
  const Offset bytes = report_.predicted_bytes;
  if (hybrid_room_) {
    if (bytes <= *hybrid_room_) return;
    const bool could_narrow = !std::is_same_v<T, SingleOf<T>> && border() == 0 &&
                              first_precision(problem_, settings_) == Precision::full;
    refuse_room(*hybrid_room_,
                *hybrid_room_ == settings_.memory_limit ? "the memory limit" : "its free memory",
                bytes, could_narrow);
  }
  const bool has_left_gpu = has_moved_ && choice_->device == Device::cpu;
  if (!has_left_gpu) require_within(settings_.memory_limit, "the memory limit", bytes);
  if (choice_->gpu) {
    require_within(choice_->gpu->total_bytes, "the GPU's memory", bytes);
  } else {
    // What the executor holds already is about to be reused or freed.
    const Offset held = workbench_ ? workbench_->executor->peak_bytes() : 0;
    if (held < bytes / 2) require_host_memory("the factorization", static_cast<double>(bytes));
  }
}

template <class T>
std::unique_ptr<Workbench<T>> System<T>::make_workbench(Device device, bool is_hybrid,
                                                        std::shared_ptr<const ValueMap> map) {
  ExecutorSettings settings = settings_.for_executor(&releases_);
  std::unique_ptr<Executor<T>> executor;
  if (device == Device::cpu) {
    // If it takes over from a GPU, the limit was on that.
    if (workbench_) settings.memory_limit = 0;
    executor = cpu::make_executor<T>(problem_.pattern, std::move(map), settings);
  } else if (is_hybrid) {
    executor = cpu::make_executor<T>(problem_.pattern, std::move(map), settings.threads,
                                     cuda::make_factor_device<T>(settings));
  } else {
    executor = cuda::make_executor<T>(problem_.pattern, std::move(map), settings);
  }
  return std::make_unique<Workbench<T>>(std::move(executor), n(), border(), device,
                                        settings_.stream);
}

template <class T>
void System<T>::open_device() {
  if (workbench_) return;
  if (choice_->device == Device::gpu && !choice_->gpu) {
    throw DeviceError("a GPU was requested, but " + choice_->reason);
  }
  require_room();
  if (is_hybrid()) require_host_memory("hybrid memory", static_cast<double>(hybrid_memory_.host));
  planned_.reset();
  has_moved_ = false;
  scaling_is_stale_ = preparation_.is_matched();
  workbench_ = make_workbench(choice_->device, is_hybrid(), problem_.map);
}

/// After a factorization has run out of memory. `may_stay` allows another try on the GPU.
template <class T>
bool System<T>::find_more_room(Precision precision, Pivoting pivoting, bool may_stay,
                               const std::string& reason) {
  if (workbench_->device == Device::cpu) return false;
  const bool needs_delays = pivoting == Pivoting::delayed && kind_ != Kind::spd;
  if (may_stay && !needs_delays && lacks_room(precision) && move_to_hybrid(precision)) return true;
  // What accuracy calls for is not refused for lack of a GPU's memory.
  const bool has_escalated = needs_delays || precision != first_precision(problem_, settings_);
  return (settings_.device != Device::gpu || has_escalated) && move_to_cpu(reason);
}

template <class T>
bool System<T>::make_room(Precision precision) {
  return workbench_->device == Device::gpu && !is_hybrid() && move_to_hybrid(precision);
}

/// What it could have of the GPU after giving up all that it holds.
template <class T>
Offset System<T>::reclaimable_gpu_bytes() {
  const Offset room = usable_gpu_bytes() + (workbench_ ? workbench_->executor->peak_bytes() : 0);
  return settings_.memory_limit > 0 ? std::min(room, settings_.memory_limit) : room;
}

/// Whether that can be why an allocation has failed.
template <class T>
bool System<T>::lacks_room(Precision precision) {
  const Offset growth = precision == first_precision(problem_, settings_) ? 1 : 2;
  const Offset room = reclaimable_gpu_bytes();
  return room == settings_.memory_limit || room <= ample_room * growth * predict_on(Device::gpu);
}

template <class T>
bool System<T>::fits_as_hybrid(Precision precision) {
  return smallest_hybrid_room(*structure_, sizeof(T), precision) <= reclaimable_gpu_bytes();
}

/// After A itself has found no room on the GPU.
template <class T>
bool System<T>::reopen_as_hybrid() {
  const Precision precision = first_precision(problem_, settings_);
  if (choice_->device == Device::cpu || is_hybrid() || !lacks_room(precision) ||
      !fits_as_hybrid(precision)) {
    return false;
  }
  workbench_.reset();
  hybrid_room_ = usable_gpu_bytes();
  publish(*choice_);
  open_device();
  return true;
}

/// For factors that have grown since the choice, many vectors, or memory that others have taken.
/// Hybrid factors are planned again, for what is free now.
template <class T>
bool System<T>::move_to_hybrid(Precision precision) {
  if (!fits_as_hybrid(precision)) return false;
  move_values_to(Device::gpu);
  hybrid_room_ = usable_gpu_bytes();
  publish(*choice_);
  return true;
}

template <class T>
bool System<T>::move_to_cpu(const std::string& reason) {
  if (workbench_->device == Device::cpu) return false;
  DeviceChoice choice = choose_cpu("the GPU did not suffice: " + reason, settings_);
  move_values_to(Device::cpu);
  hybrid_room_.reset();
  choice_ = std::move(choice);
  note_step(report_, "moved to the CPU: " + reason);
  publish(*choice_);
  return true;
}

/// To the CPU, or to a GPU with hybrid memory.
template <class T>
void System<T>::move_values_to(Device device) {
  const Array<T> values = workbench_->executor->values();
  std::unique_ptr<Workbench<T>> workbench =
      make_workbench(device, device == Device::gpu, identity_map(*problem_.pattern));
  workbench->executor->load(values.data(), false, {});
  workbench_ = std::move(workbench);
  planned_.reset();
  scaling_is_stale_ = preparation_.is_matched();
  has_moved_ = true;
}

#define INSTANTIATE(T) template class System<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
