// The half of Ladder that factors, climbs and reports.
#include "solver/ladder.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "solver/journal.hpp"
#include "solver/kind.hpp"
#include "solver/system.hpp"

namespace corbel {
namespace {

/// The largest for which a stable 2 x 2 pivot always exists.
constexpr double strictest_threshold = 0.5;

}  // namespace

template <class T>
Ladder<T>::Ladder(BasicSystem<T>& system, const Settings& settings, Report& report)
    : system_(system), settings_(settings), report_(report), rung_(first_rung()) {}

template <class T>
auto Ladder<T>::first_rung() const -> Rung {
  return {first_precision(system_.problem(), settings_),
          settings_.delay_pivots ? Pivoting::delayed : Pivoting::local, settings_.pivot_threshold};
}

template <class T>
double Ladder<T>::suspicious_pivot() const {
  return standards().suspicious_pivot(system_.n(), summary_.growth);
}

template <class T>
bool Ladder<T>::is_suspicious() const {
  return summary_.perturbed > 0 || summary_.smallest_pivot <= suspicious_pivot();
}

template <class T>
bool Ladder<T>::is_familiar() const {
  return cleared_ && summary_.null == 0 && summary_.perturbed == cleared_->perturbed &&
         summary_.smallest_pivot * familiar_margin >= cleared_->smallest_pivot;
}

/// Whether delayed pivoting has let entries grow over many steps, as a stricter threshold would
/// not. Such factors may look singular, or have other signs than A, for no other reason.
template <class T>
bool Ladder<T>::has_runaway_growth() const {
  const double threshold = rung_.pivot_threshold;
  return summary_.pivoting == Pivoting::delayed && can_pivot_strictly() &&
         !standards().is_modest(summary_.growth) && summary_.growth * threshold * threshold > 1;
}

/// Whether the factors are those of A to two thirds of their digits, or as near as pivoting gets.
template <class T>
bool Ladder<T>::is_stable() const {
  if (summary_.pivoting == Pivoting::delayed) return !has_runaway_growth();
  return summary_.perturbed == 0 && standards().is_modest(summary_.growth);
}

template <class T>
FactorRequest Ladder<T>::request() const {
  FactorRequest request =
      standards().request(drop_below_, keeps_small_pivots_ || !checks_factors());
  request.pivoting = rung_.pivoting;
  request.pivot_threshold = rung_.pivot_threshold;
  return request;
}

template <class T>
void Ladder<T>::forget_findings() {
  has_factors_ = false;
  is_unreviewed_ = false;
  is_examined_ = false;
  keeps_small_pivots_ = false;
  drop_below_ = *settings_.singularity_threshold;
  drop_before_.reset();
  drop_is_final_ = false;
  hidden_.reset();
}

template <class T>
void Ladder<T>::forget_values() {
  must_examine_ = false;
  forget_findings();
  report_.warnings.clear();
  report_.inertia.reset();
  report_.rank_deficiency = 0;
  report_.status = Status::ok;
  report_.status_message.clear();
  report_.failed_row = report_.failed_position = none;
}

template <class T>
void Ladder<T>::factor(std::span<const T> values, Start start) {
  check_value_count(system_.problem(), values.data(), values.size());
  has_values_ = false;
  // What was tried on a matrix that turned out not to be definite says nothing about the next.
  const bool keeps_rung = start == Start::continued && report_.failed_row == none;
  forget_values();
  if (!keeps_rung) {
    rung_ = first_rung();
    cleared_.reset();
  }
  system_.load(values, start);
  has_values_ = true;
  try {
    ensure_factors();
  } catch (...) {
    has_values_ = false;
    throw;
  }
}

template <class T>
void Ladder<T>::require_values() const {
  if (!has_values_) throw InputError("there are no factors; a call of factor must succeed first");
}

template <class T>
std::optional<FactorOutcome> Ladder<T>::factor_unreviewed(System<T>& system,
                                                          std::span<const T> values) {
  require_values();
  check_value_count(system_.problem(), values.data(), values.size());
  if (system_.n() == 0) return std::nullopt;
  forget_values();
  has_values_ = false;
  system.load_unseen(values);
  has_values_ = true;
  const std::optional<FactorOutcome> outcome = system.factor_unseen(rung_.precision, request());
  is_unreviewed_ = true;
  return outcome;
}

template <class T>
std::string Ladder<T>::doubt_about(const FactorSummary& summary) {
  // A graph that is replayed while a change is under way leaves nothing to solve with.
  const bool could_solve = can_solve();
  forget_values();
  system_.note_unseen_values();
  is_unreviewed_ = could_solve;
  summary_ = summary;
  if (summary_.failed_position != none) return "Cholesky failed";
  if (!std::isfinite(summary_.growth)) return "the factors overflowed";
  if (!settings_.check) return is_stable() ? "" : "no check would correct the factors";
  return has_new_doubt() ? "some pivots were so small that the matrix may be singular" : "";
}

template <class T>
bool Ladder<T>::has_new_doubt() const {
  return summary_.null > 0 || (is_suspicious() && !is_familiar());
}

template <class T>
void Ladder<T>::ensure_factors() {
  require_values();
  if (has_factors_) return;
  is_unreviewed_ = false;
  if (system_.n() > 0) {
    do {
      summary_ = system_.factor(rung_.precision, request());
      log_line(LogLevel::phase,
               "{} pivoting: {} perturbed, {} delayed, {} dropped; smallest {:.1e}, growth {:.1e}",
               summary_.pivoting == Pivoting::local ? "local" : "delayed", summary_.perturbed,
               summary_.delayed, summary_.null, summary_.smallest_pivot, summary_.growth);
    } while (review_with_room());
  }
  if (!keeps_small_pivots_) publish();
  has_factors_ = true;
}

template <class T>
bool Ladder<T>::review_with_room() {
  try {
    return review();
  } catch (const MemoryError&) {
    if (!make_room()) throw;
    return true;
  }
}

/// Rules out all that can make a regular matrix look singular.
template <class T>
bool Ladder<T>::remove_doubts(const std::string& reason) {
  return correct_kind() || use_full_precision(reason) || rematch() || stabilize(reason);
}

/// Applies a change to the system. Factors are taken for lost while it runs, since it may throw.
template <class T>
template <class Change>
bool Ladder<T>::change_system(Change&& change) {
  const bool had_factors = std::exchange(has_factors_, false);
  if (change()) {
    forget_findings();
    return true;
  }
  has_factors_ = had_factors;
  return false;
}

template <class T>
bool Ladder<T>::correct_kind() {
  return change_system([&] { return system_.confirm_kind(); });
}

template <class T>
bool Ladder<T>::rematch() {
  return change_system([&] { return system_.rematch(); });
}

template <class T>
bool Ladder<T>::scale_plainly() {
  return change_system([&] { return system_.scale_plainly(); });
}

template <class T>
bool Ladder<T>::make_room() {
  return change_system([&] { return system_.make_room(rung_.precision); });
}

template <class T>
bool Ladder<T>::use_full_precision(const std::string& reason) {
  if (rung_.precision == Precision::full) return false;
  note_step(report_, "double-precision factors: " + reason);
  rung_.precision = Precision::full;
  cleared_.reset();
  forget_findings();
  if (std::exchange(owes_cholesky_, false)) system_.retry_cholesky();
  return true;
}

template <class T>
bool Ladder<T>::delay_pivots(const std::string& reason) {
  if (summary_.pivoting == Pivoting::delayed || rung_.pivoting == Pivoting::delayed) return false;
  note_step(report_, "delayed pivoting: " + reason);
  rung_.pivoting = Pivoting::delayed;
  forget_findings();
  return true;
}

template <class T>
bool Ladder<T>::stabilize(const std::string& reason) {
  return delay_pivots(reason) || (has_runaway_growth() && pivot_strictly(reason));
}

template <class T>
bool Ladder<T>::can_pivot_strictly() const {
  return rung_.pivot_threshold < strictest_threshold && system_.kind() != Kind::spd;
}

template <class T>
bool Ladder<T>::pivot_strictly(const std::string& reason) {
  if (!can_pivot_strictly()) return false;
  note_step(report_, fmt::format("pivot threshold {}: {}", strictest_threshold, reason));
  rung_.pivot_threshold = strictest_threshold;
  forget_findings();
  return true;
}

template <class T>
bool Ladder<T>::climb(const std::string& reason) {
  return remove_doubts(reason) || pivot_strictly(reason) ||
         change_system([&] { return system_.move_to_cpu(reason); });
}

template <class T>
void Ladder<T>::examine() {
  ensure_factors();
  if (is_examined_ || system_.n() == 0) return;
  must_examine_ = true;
  has_factors_ = false;
  if (review_by_probe()) return ensure_factors();
  publish();
  has_factors_ = true;
}

template <class T>
void Ladder<T>::make_exact() {
  const std::string reason = "exact factors were asked for";
  keep_small_pivots(false);
  ensure_factors();
  if (system_.n() == 0) return;
  do {
    ensure_factors();
    if (is_stable() && is_suspicious()) examine();
  } while (correct_kind() || use_full_precision(reason) || (!is_stable() && stabilize(reason)));
  publish();
}

template <class T>
void Ladder<T>::keep_small_pivots(bool keep) {
  if (std::exchange(keeps_small_pivots_, keep) != keep) has_factors_ = false;
}

template <class T>
void Ladder<T>::publish() {
  report_.precision = rung_.precision;
  report_.perturbed_pivots = summary_.perturbed;
  report_.delayed_pivots = summary_.delayed;
  report_.inertia.reset();
  if (system_.border() > 0) return;  // the rest would be of a block, and not of A
  report_.warnings.clear();
  const Offset zero = summary_.null + (hidden_ ? 1 : 0);
  report_.rank_deficiency = zero;
  if (!std::isfinite(summary_.growth)) return;
  const bool is_certain = system_.n() == 0 || (system_.kind_is_confirmed() && is_stable() &&
                                               (is_examined_ || !is_suspicious()));
  if (is_self_adjoint<T>(system_.kind()) && is_certain) {
    const Offset negative = summary_.negative - (hidden_ && hidden_->is_negative ? 1 : 0);
    report_.inertia = {system_.n() - negative - zero, negative, zero};
  }
  if (zero > 0) {
    note_warning(report_, fmt::format("the matrix is singular: its rank deficiency is {}{}",
                                      hidden_ ? "at least " : "", zero));
  }
}

#define INSTANTIATE(T) template class Ladder<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
