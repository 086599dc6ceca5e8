// The half of System that learns from the values: their kind, their matching and their scaling.
#include <algorithm>

#include <fmt/core.h>

#include "solver/journal.hpp"
#include "solver/kind.hpp"
#include "solver/system.hpp"

namespace corbel {

template <class T>
Preparation System<T>::prepare_for(Kind kind, std::span<const T> values, bool always) const {
  return prepare(kind, *problem_.pattern, values, always, settings_.threads, problem_.border);
}

template <class T>
void System<T>::study(std::span<const T> values) {
  const Kind kind = find_kind(problem_, values, settings_);
  adopt(kind, prepare_for(kind, values, false), values);
}

template <class T>
void System<T>::adopt(Kind kind, Preparation preparation, std::span<const T> values) {
  if (preparation.is_matched()) note_step(report_, matching_step);
  studied_values_ = fingerprint(std::as_bytes(values), settings_.threads);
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
bool System<T>::has_studied(std::span<const T> values) const {
  return studied_values_ == fingerprint(std::as_bytes(values), settings_.threads);
}

/// Learns what it can from the caller's new values without a download, unless they are the first.
template <class T>
void System<T>::look_at(std::span<const T> values) {
  if (studied_values_ && cuda::is_device_memory(values.data())) return;
  if (studied_values_ && loads_ > 0) {
    if (!kind_is_confirmed_) check_kind(host_.in_pattern_order(problem_, values, settings_));
    return;
  }
  // The analysis had no values, or may have had placeholders.
  HostValues<T> host;
  values = host.in_pattern_order(problem_, values, settings_);
  if (!has_studied(values)) study(values);
  kind_is_confirmed_ = true;
  if (!structure_) choice_.reset();
}

template <class T>
bool System<T>::check_kind(std::span<const T> values) {
  const bool holds = has_symmetry(kind_, problem_, values, settings_.threads);
  if (!holds) {
    study(values);
    note_step(report_, fmt::format("new values made the matrix {}", to_string(kind_)));
  }
  kind_is_confirmed_ = true;
  return !holds;
}

template <class T>
bool System<T>::symmetry_is_given() const {
  return kind_ == Kind::general ||
         (problem_.mirrored && (!is_complex<T> || kind_ == Kind::symmetric));
}

template <class T>
bool System<T>::confirm_kind() {
  return !kind_is_confirmed_ && check_kind(workbench_->executor->values());
}

template <class T>
void System<T>::give_up_cholesky() {
  const Array<T> values = workbench_->executor->values();
  const Kind kind = indefinite_kind<T>;
  adopt(kind, prepare_for(kind, values, false), values);
}

template <class T>
void System<T>::retry_cholesky() {
  study(workbench_->executor->values());
}

template <class T>
bool System<T>::rematch() {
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
bool System<T>::scale_plainly() {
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

#define INSTANTIATE(T)                                  \
  template void System<T>::study(std::span<const T>);   \
  template void System<T>::look_at(std::span<const T>); \
  template bool System<T>::symmetry_is_given() const;   \
  template bool System<T>::confirm_kind();              \
  template void System<T>::give_up_cholesky();          \
  template void System<T>::retry_cholesky();            \
  template bool System<T>::rematch();                   \
  template bool System<T>::scale_plainly();
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
