// The half of Ladder that judges new factors: do they stand, and is the matrix singular?
#include <corbel/error.hpp>

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/given_pattern.hpp"
#include "solver/journal.hpp"
#include "solver/ladder.hpp"

namespace corbel {
namespace {

/// False pivots lie within orders of magnitude of each other, and each round is a factorization.
constexpr double drop_margin = 8;
/// The estimate of what was dropped is rough, so it may exceed the threshold by this factor.
constexpr double dropped_margin = 64;

}  // namespace

template <class T>
bool Ladder<T>::review() {
  if (summary_.failed_position != none) {
    return leave_cholesky(system_.structure().row_order[summary_.failed_position]);
  }
  if (keeps_small_pivots_) return false;
  is_examined_ = false;
  hidden_.reset();
  if (!std::isfinite(summary_.growth)) {
    if (climb("the factors overflowed")) return true;
    note_trouble(settings_, report_,
                 AccuracyError("the factors overflow with every pivoting method; rescale the "
                               "unknowns, or use double precision"));
    return false;
  }
  if (!is_stable()) {
    if (system_.border() > 0) return remove_doubts("the Schur complement needs stable factors");
    if (!settings_.check) return stabilize("no check would correct the factors");
  }
  if (summary_.null > 0 && remove_doubts("pivots were negligible")) return true;
  if (drop_less()) return true;
  const bool is_in_doubt = has_new_doubt() || drop_before_ || drop_is_final_;
  return (must_examine_ || (checks_factors() && is_in_doubt)) && review_by_probe();
}

template <class T>
bool Ladder<T>::review_by_probe() {
  announce(settings_, "test for singularity");
  const Probe probe = probe_factors(system_.workbench(), *settings_.singularity_threshold,
                                    summary_.perturbed > 0 ? request().perturbation : 0);
  // A null vector, once found, stays one, whatever other factors make of it.
  const bool is_unexplained = summary_.null == 0 && (drop_before_ || drop_is_final_);
  if (probe.finding != Probe::Finding::regular || is_unexplained) return review_singular(probe);
  if (summary_.null == 0) cleared_ = {summary_.perturbed, summary_.smallest_pivot};
  is_examined_ = true;
  return false;
}

template <class T>
bool Ladder<T>::review_singular(const Probe& probe) {
  const bool is_undecided = probe.finding == Probe::Finding::undecided;
  const std::string reason =
      is_undecided ? "refinement would not converge" : "the matrix appeared singular";
  cleared_.reset();
  if (system_.kind() == Kind::spd && settings_.detects_singularity()) {
    return use_full_precision(reason) || leave_cholesky(probe.peak);
  }
  // Factors with great growth may be too inaccurate to tell, even with delays.
  const bool is_inaccurate = is_undecided && !standards().is_modest(summary_.growth);
  if (is_inaccurate ? climb(reason)
                    : remove_doubts(reason) || (is_undecided && pivot_strictly(reason)))
    return true;
  if (settings_.detects_singularity()) {
    if (system_.border() == 0 && drop_more()) return true;
    hidden_ = probe;
  }
  is_examined_ = true;
  return false;
}

template <class T>
bool Ladder<T>::drop_more() {
  if (!settings_.check || drop_is_final_ || summary_.smallest_pivot > suspicious_pivot())
    return false;
  drop_before_ = drop_below_;
  drop_below_ = drop_margin * std::max(drop_below_, summary_.smallest_pivot);
  drop_is_final_ = drop_below_ > suspicious_pivot();
  return true;
}

template <class T>
bool Ladder<T>::drop_less() {
  if (!drop_before_ || summary_.null == 0) return false;
  const double allowed = dropped_margin * *settings_.singularity_threshold;
  if (size_of_dropped(system_.workbench()) <= allowed) return false;
  drop_below_ = *std::exchange(drop_before_, std::nullopt);
  drop_is_final_ = true;
  return true;
}

template <class T>
bool Ladder<T>::leave_cholesky(Index row) {
  forget_findings();
  if (correct_kind()) return true;
  if (settings_.kind != Kind::spd) {
    owes_cholesky_ = rung_.precision == Precision::mixed;
    note_step(report_, owes_cholesky_ ? "LDL factorization: Cholesky failed in single precision"
                                      : "LDL factorization: the matrix is not positive definite");
    system_.give_up_cholesky();
    return true;
  }
  const std::string reason = "Cholesky failed";
  if (use_full_precision(reason) || delay_pivots(reason)) return true;
  const Array<Index>& order = system_.structure().row_order;
  report_.failed_row = row;
  report_.failed_position = std::ranges::find(order, row) - order.begin();
  note_trouble(
      settings_, report_,
      NotPositiveDefiniteError(fmt::format(
          "the matrix is declared positive definite, but is indefinite or singular: Cholesky fails "
          "at "
          "{}; check signs and boundary conditions there, or leave the kind to be detected",
          name_row(row, system_.problem().base))));
  note_step(report_, "LDL factorization: the matrix is not positive definite");
  rung_.pivoting = first_rung().pivoting;
  system_.give_up_cholesky();
  return true;
}

#define INSTANTIATE(T)               \
  template bool Ladder<T>::review(); \
  template bool Ladder<T>::review_by_probe();
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
