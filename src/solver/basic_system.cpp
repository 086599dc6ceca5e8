#include "solver/basic_system.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "solver/journal.hpp"
#include "solver/kind.hpp"
#include "symbolic/analysis.hpp"

namespace corbel {

template <class T>
BasicSystem<T>::BasicSystem(Problem problem, const Settings& settings, Report& report)
    : settings_(settings), report_(report), problem_(std::move(problem)) {
  report_.n = n();
}

template <class T>
BasicSystem<T>::BasicSystem(const BasicSystem& other, const Settings& settings, Report& report)
    : BasicSystem(other.problem_, settings, report) {
  report_.kind = kind_ = other.kind_;
  report_.ordering = other.report_.ordering;
  studied_values_ = other.studied_values_;
  preparation_ = other.preparation_;
  structure_ = other.structure_;
  if (preparation_.is_matched()) note_step(report_, matching_step);
}

template <class T>
const Structure& BasicSystem<T>::structure() {
  if (!structure_) analyse();
  return *structure_;
}

template <class T>
AnalysisRequest BasicSystem<T>::analysis_request(Device device) const {
  AnalysisRequest request;
  request.symmetric = kind_ != Kind::general;
  request.device = device;
  request.mirrored = problem_.mirrored;
  request.ordering = settings_.ordering;
  request.permutation = settings_.permutation;
  request.row_of_column = preparation_.row_of_column;
  request.partner = preparation_.partner;
  request.border = problem_.border;
  request.threads = settings_.threads;
  return request;
}

template <class T>
void BasicSystem<T>::describe(const Structure& structure) {
  report_.fronts = structure.fronts();
  report_.factor_nonzeros = structure.factor_nonzeros;
  report_.factor_flops =
      structure.cholesky_flops * (structure.symmetric ? 1 : 2) * (is_complex<T> ? 4 : 1);
}

template <class T>
void BasicSystem<T>::study(std::span<const T> values) {
  const Kind kind = kind_of(values);
  adopt(kind, prepare_for(kind, values, false), values);
}

template <class T>
void BasicSystem<T>::adopt(Kind kind, Preparation preparation, std::span<const T> values) {
  if (preparation.is_matched()) note_step(report_, matching_step);
  studied_values_ = fingerprint_of(values);
  if ((kind == Kind::general) != (kind_ == Kind::general) ||
      preparation.row_of_column != preparation_.row_of_column ||
      preparation.partner != preparation_.partner) {
    structure_.reset();
  }
  scaling_is_stale_ = scaling_is_stale_ || preparation.is_matched() || preparation_.is_matched();
  preparation_ = std::move(preparation);
  report_.kind = kind_ = kind;
}

template <class T>
bool BasicSystem<T>::has_studied(std::span<const T> values) const {
  return studied_values_ == fingerprint_of(values);
}

template <class T>
bool BasicSystem<T>::take_note_of(std::span<const T> values, Start start) {
  if (start != Start::continued) {
    std::erase_if(report_.steps, [](const auto& step) { return step != matching_step; });
  }
  matching_is_fresh_ = false;
  // Options::best_effort may have left Cholesky for the last values.
  if (settings_.kind == Kind::spd) report_.kind = kind_ = Kind::spd;
  kind_is_confirmed_ = start == Start::as_analysed || symmetry_is_given();
  return start != Start::as_analysed && look_at(values);
}

template <class T>
void BasicSystem<T>::note_unseen_values() {
  matching_is_fresh_ = false;
  kind_is_confirmed_ = symmetry_is_given();
  ++loads_;
}

template <class T>
bool BasicSystem<T>::look_at(std::span<const T> values) {
  if (studied_values_ && cuda::is_device_memory(values.data())) return false;
  if (studied_values_ && loads_ > 0) {
    if (!kind_is_confirmed_) check_kind(host_.in_pattern_order(problem_, values, settings_));
    return false;
  }
  // The analysis had no values, or may have had placeholders.
  HostValues<T> host;
  values = host.in_pattern_order(problem_, values, settings_);
  if (!has_studied(values)) study(values);
  kind_is_confirmed_ = true;
  return !structure_;
}

template <class T>
bool BasicSystem<T>::check_kind(std::span<const T> values) {
  const bool holds = keeps_kind(values);
  if (!holds) {
    study(values);
    note_step(report_, fmt::format("new values made the matrix {}", to_string(kind_)));
  }
  kind_is_confirmed_ = true;
  return !holds;
}

template <class T>
bool BasicSystem<T>::symmetry_is_given() const {
  return kind_ == Kind::general ||
         (problem_.mirrored && (!is_complex<T> || kind_ == Kind::symmetric));
}

template <class T>
bool BasicSystem<T>::confirm_kind() {
  return !kind_is_confirmed_ && check_kind(workbench_->executor->values());
}

template <class T>
void BasicSystem<T>::give_up_cholesky() {
  const Array<T> values = workbench_->executor->values();
  const Kind kind = indefinite_kind<T>;
  adopt(kind, prepare_for(kind, values, false), values);
}

template <class T>
void BasicSystem<T>::retry_cholesky() {
  study(workbench_->executor->values());
}

template <class T>
bool BasicSystem<T>::rematch() {
  if (matching_is_fresh_ || kind_ == Kind::spd) return false;
  const Array<T> values = workbench_->executor->values();
  const bool is_new = !preparation_.is_matched() || !has_studied(values);
  if (is_new) {
    Preparation preparation = prepare_for(kind_, values, true);
    if (preparation_.reorders() && loads_ > 1) {
      // Values that drift once will drift again, and delaying costs less than analysing each time.
      preparation.row_of_column = preparation_.row_of_column;
      preparation.partner = preparation_.partner;
      note_step(report_, "scaling renewed for new values");
    }
    adopt(kind_, std::move(preparation), values);
  }
  matching_is_fresh_ = true;
  return is_new;
}

template <class T>
bool BasicSystem<T>::scale_plainly() {
  Scaling& scaling = preparation_.scaling;
  const auto is_unit = [](const Array<int>& exponents) {
    return std::ranges::count(exponents, 0) == std::ssize(exponents);
  };
  if (is_unit(scaling.rows) && is_unit(scaling.columns)) return false;
  note_step(report_, "plain equilibration: the matching's scaling hid the errors of some rows");
  std::ranges::fill(scaling.rows, 0);
  std::ranges::fill(scaling.columns, 0);
  scaling_is_stale_ = true;
  return true;
}

#define INSTANTIATE(T) template class BasicSystem<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
