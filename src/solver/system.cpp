#include "solver/system.hpp"

#include <corbel/error.hpp>

#include <fmt/core.h>

#include "numeric/queue.hpp"
#include "solver/journal.hpp"
#include "solver/kind.hpp"
#include "symbolic/analysis.hpp"

namespace corbel {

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
  structure_ ? this->describe(*structure_) : analyse();
  choose();
}

template <class T>
void System<T>::analyse() {
  announce(settings_, "analysis");
  planned_.reset();
  const Device device = choice_ ? choice_->device : likely_device(report_.nonzeros, settings_);
  Analysis analysis = analyse_pattern(*problem_.pattern, this->analysis_request(device));
  structure_ = std::make_shared<const Structure>(std::move(analysis.structure));
  report_.ordering = analysis.ordering;
  this->describe(*structure_);
  if (choice_) publish(*choice_);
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
    if (error.status() == Status::out_of_memory && overflows_cpu()) throw;
    DeviceChoice cpu = choose_cpu(fmt::format("the GPU failed: {}", error.what()), settings_);
    hybrid_room_.reset();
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
    try {
      open_device();
      upload(values);
    } catch (const MemoryError&) {
      if (!reopen_as_hybrid()) throw;
      upload(values);
    }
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
  for (bool may_stay = true;; may_stay = false) {
    try {
      attempt();
      break;
    } catch (const MemoryError& error) {
      if (!find_more_room(precision, request.pivoting, may_stay, error.what())) throw;
    }
  }
  if (is_hybrid()) note_step(report_, hybrid_step);
  report_.host_factor_bytes = workbench_->executor->host_factor_bytes();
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

#define INSTANTIATE(T) template class System<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
