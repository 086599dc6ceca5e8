#include "solver/system.hpp"

#include <corbel/error.hpp>

#include <algorithm>

#include <fmt/core.h>

#include "numeric/cpu/executor.hpp"
#include "numeric/queue.hpp"
#include "solver/journal.hpp"
#include "solver/kind.hpp"
#include "solver/memory.hpp"
#include "symbolic/analysis.hpp"

namespace corbel {
namespace {

Index tree_height(const Structure& structure) {
  Array<Index> depth(structure.fronts());
  Index height = 0;
  for (Index f = structure.fronts() - 1; f >= 0; --f) {
    depth[f] = 1 + (structure.parent[f] == none ? 0 : depth[structure.parent[f]]);
    height = std::max(height, depth[f]);
  }
  return height;
}

void describe(const Structure& structure, bool is_complex, Report& report) {
  report.fronts = structure.fronts();
  report.factor_nonzeros = structure.factor_nonzeros;
  report.factor_flops =
      structure.cholesky_flops * (structure.symmetric ? 1 : 2) * (is_complex ? 4 : 1);
}

}  // namespace

template <class T>
System<T>::System(Problem problem, std::span<const T> values, const Settings& settings,
                  Report& report)
    : BasicSystem<T>(std::move(problem), settings, report) {
  report_.nonzeros = problem_.pattern->size();
  if (values.empty() && problem_.map->given > 0) {
    report_.kind = kind_ = guess_kind(problem_, settings_);
  } else {
    check_value_count(problem_, values.data(), values.size());
    this->study(HostValues<T>().in_pattern_order(problem_, values, settings_));
  }
  analyse();
  choose();
  if (n() == 0 || (choice_->device == Device::gpu && !choice_->gpu)) return;
  try {
    try_gpu([&] {
      open_device();
      plan(first_precision(problem_, settings_));
    });
  } catch (const MemoryError& error) {
    log_line(LogLevel::decision, "the plan waits for the factorization: {}", error.what());
    workbench_.reset();
  }
}

template <class T>
System<T>::System(const System& other, const Settings& settings, Report& report)
    : BasicSystem<T>(other, settings, report) {
  report_.nonzeros = problem_.pattern->size();
  structure_ ? describe(*structure_, is_complex<T>, report_) : analyse();
  choose();
}

template <class T>
void System<T>::analyse() {
  announce(settings_, "analysis");
  planned_.reset();
  AnalysisRequest request;
  request.symmetric = kind_ != Kind::general;
  request.device = choice_ ? choice_->device : likely_device(problem_.pattern->size(), settings_);
  request.mirrored = problem_.mirrored;
  request.ordering = settings_.ordering;
  request.permutation = settings_.permutation;
  request.row_of_column = preparation_.row_of_column;
  request.partner = preparation_.partner;
  request.border = problem_.border;
  request.threads = settings_.threads;
  Analysis analysis = analyse_pattern(*problem_.pattern, request);
  structure_ = std::make_shared<const Structure>(std::move(analysis.structure));
  report_.ordering = analysis.ordering;
  describe(*structure_, is_complex<T>, report_);
  if (choice_) publish(*choice_);
}

template <class T>
void System<T>::choose() {
  const bool is_mixed = first_precision(problem_, settings_) == Precision::mixed;
  Workload work;
  work.rows = n();
  work.levels = tree_height(*structure_);
  work.entries = static_cast<double>(problem_.pattern->size());
  work.factor_entries =
      static_cast<double>(structure_->factor_nonzeros) * (structure_->symmetric ? 1 : 2);
  work.flops = report_.factor_flops;
  work.scalar_bytes = is_mixed ? sizeof(SingleOf<T>) : sizeof(T);
  work.single_precision = is_mixed || std::is_same_v<T, SingleOf<T>>;
  work.gpu_bytes = [&] {
    return predict_bytes(problem_, *structure_, Device::gpu, sizeof(T), settings_);
  };
  DeviceChoice choice = choose_device(work, settings_);
  publish(choice);
  if (workbench_ && workbench_->device != choice.device) workbench_.reset();
  choice_ = std::move(choice);
}

template <class T>
void System<T>::publish(const DeviceChoice& choice) {
  report_.device = choice.device;
  report_.device_name = choice.name;
  report_.device_reason = choice.reason;
  if (structure_) {
    report_.predicted_bytes =
        predict_bytes(problem_, *structure_, choice.device, sizeof(T), settings_);
  }
  log_line(LogLevel::decision, "{} matrix of {} rows, {:.3g} flops, on the {} ({}): {}",
           to_string(kind_), n(), report_.factor_flops, to_string(choice.device), choice.name,
           choice.reason);
}

template <class T>
void System<T>::require_room() const {
  const Offset bytes = report_.predicted_bytes;
  require_within(settings_.memory_limit, "the memory limit", bytes);
  if (choice_->gpu) {
    require_within(choice_->gpu->total_bytes, "the GPU's memory", bytes);
  } else {
    // What the executor holds already is about to be reused or freed.
    const Offset held = workbench_ ? workbench_->executor->peak_bytes() : 0;
    if (held < bytes / 2) require_host_memory("the factorization", static_cast<double>(bytes));
  }
}

template <class T>
std::unique_ptr<Workbench<T>> System<T>::make_workbench(Device device,
                                                        std::shared_ptr<const ValueMap> map) {
  const ExecutorSettings settings = settings_.for_executor(&releases_);
  return std::make_unique<Workbench<T>>(
      device == Device::gpu ? cuda::make_executor<T>(problem_.pattern, std::move(map), settings)
                            : cpu::make_executor<T>(problem_.pattern, std::move(map), settings),
      n(), border(), device, settings_.stream);
}

template <class T>
void System<T>::open_device() {
  if (workbench_) return;
  if (choice_->device == Device::gpu && !choice_->gpu) {
    throw DeviceError("a GPU was requested, but " + choice_->reason);
  }
  require_room();
  planned_.reset();
  has_moved_ = false;
  scaling_is_stale_ = preparation_.is_matched();
  workbench_ = make_workbench(choice_->device, problem_.map);
}

/// Runs work that needs no loaded values. If a GPU that was not asked for turns out to be full or
/// unusable, the CPU runs it instead.
template <class T>
template <class Work>
void System<T>::try_gpu(Work&& work) {
  try {
    work();
  } catch (const Error& error) {
    const bool is_gpus_fault =
        error.status() == Status::out_of_memory || error.status() == Status::device_failure;
    if (!is_gpus_fault || settings_.device == Device::gpu || choice_->device == Device::cpu) throw;
    DeviceChoice cpu = choose_cpu(fmt::format("the GPU failed: {}", error.what()), settings_);
    publish(cpu);
    workbench_.reset();
    choice_ = std::move(cpu);
    work();
  }
}

template <class T>
void System<T>::plan(Precision precision) {
  if (!structure_) analyse();
  if (planned_ != precision || scaling_is_stale_) ++method_changes_;
  if (planned_ != precision) {
    require_room();
    planned_.reset();
    workbench_->executor->plan(structure_, precision);
    planned_ = precision;
  }
  if (scaling_is_stale_) {
    const Scaling unit{Array<int>(n(), 0), Array<int>(n(), 0)};
    workbench_->executor->set_scaling(preparation_.is_matched() ? preparation_.scaling : unit);
    scaling_is_stale_ = false;
  }
}

template <class T>
void System<T>::upload(std::span<const T> values) {
  Executor<T>& executor = *workbench_->executor;
  if (has_moved_) {
    executor.load(host_.in_pattern_order(problem_, values, settings_).data(), false, {});
  } else {
    if (!workbench_->reaches(values.data())) values = host_.as_given(values, settings_);
    executor.load(values.data(), problem_.conjugated, problem_.shift);
  }
}

template <class T>
void System<T>::load(std::span<const T> values, Start start) {
  check_value_count(problem_, values.data(), values.size());
  if (n() == 0) return;
  const bool is_overturned = this->take_note_of(values, start);
  if (is_overturned || (start != Start::continued && has_moved_)) choice_.reset();
  if (!structure_) analyse();
  if (!choice_) choose();
  try_gpu([&] {
    open_device();
    upload(values);
  });
  ++loads_;
}

template <class T>
FactorRequest System<T>::begin_factorization(Precision precision, FactorRequest request) {
  plan(precision);
  request.method = method_for<T>(kind_);
  const bool is_on_gpu = workbench_->device == Device::gpu;
  // A GPU plans its solves anew after each factorization with delays.
  const bool replans = is_on_gpu && request.pivoting == Pivoting::delayed;
  if (replans || request.method != last_request_.method ||
      request.pivoting != last_request_.pivoting) {
    ++method_changes_;
  }
  ++factorizations_;
  return last_request_ = is_on_gpu && !replans ? for_local_pivoting(request) : request;
}

template <class T>
FactorSummary System<T>::factor(Precision precision, FactorRequest request) {
  FactorOutcome outcome;
  const auto attempt = [&] {
    const FactorRequest adapted = begin_factorization(precision, request);
    announce(settings_, "factorization");
    Executor<T>& executor = *workbench_->executor;
    outcome = executor.factor(adapted);
    // The first sweep would overwrite it.
    if (border() > 0 && outcome.non_finite == none && outcome.failed_position == none) {
      executor.factors()->copy_update_block(workbench_->schur.reserve(border()).data);
    }
  };
  try {
    attempt();
  } catch (const MemoryError& error) {
    if (settings_.device == Device::gpu || !move_to_cpu(error.what())) throw;
    attempt();
  }
  if (outcome.non_finite != none) refuse_non_finite(problem_, outcome.non_finite);
  return outcome;
}

template <class T>
void System<T>::load_unseen(std::span<const T> values) {
  this->note_unseen_values();
  // No residual would show that the symmetry is gone, and values on the host are there to look at.
  if (!settings_.check && !cuda::is_device_memory(values.data())) this->look_at(values);
  Queue<T>* queue = workbench_->executor->queue();
  if (queue == nullptr) return upload(values);
  if (!workbench_->reaches(values.data())) values = host_.as_given(values, settings_);
  queue->enqueue_load(values.data(), problem_.conjugated, problem_.shift);
}

template <class T>
std::optional<FactorOutcome> System<T>::factor_unseen(Precision precision, FactorRequest request) {
  request = begin_factorization(precision, request);
  Executor<T>& executor = *workbench_->executor;
  if (executor.queue() == nullptr || request.pivoting == Pivoting::delayed) {
    return executor.factor(request);
  }
  executor.queue()->enqueue_factor(request);
  return std::nullopt;
}

template <class T>
void System<T>::follow_stream() {
  if (!workbench_) return;
  workbench_->stream = settings_.stream;
  workbench_->executor->set_stream(settings_.stream);
}

template <class T>
bool System<T>::move_to_cpu(const std::string& reason) {
  if (workbench_->device == Device::cpu) return false;
  const Array<T> values = workbench_->executor->values();
  std::unique_ptr<Workbench<T>> workbench =
      make_workbench(Device::cpu, identity_map(*problem_.pattern));
  workbench->executor->load(values.data(), false, {});
  DeviceChoice choice = choose_cpu("the GPU did not suffice: " + reason, settings_);
  note_step(report_, "moved to the CPU: " + reason);
  publish(choice);

  choice_ = std::move(choice);
  workbench_ = std::move(workbench);
  planned_.reset();
  scaling_is_stale_ = preparation_.is_matched();
  has_moved_ = true;
  return true;
}

#define INSTANTIATE(T) template class System<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
