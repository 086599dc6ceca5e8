// The judgements: pure functions from readings to findings. An absent reading is no fault.
#pragma once

#include <span>

#include "doctor/host/finding.hpp"
#include "doctor/host/readings.hpp"

namespace corbel::doctor {

/// Runs every check on the readings of all ranks, by rank. The gravest findings come first, and
/// one that several ranks share is given once.
Findings diagnose(std::span<const Readings> ranks);

// Of one rank.

void check_probes(const Readings& readings, Findings& findings);
void check_blas(const Readings& readings, Findings& findings);
void check_driver(const Readings& readings, Findings& findings);
void check_code(const Readings& readings, Findings& findings);
void check_choice_of_card(const Readings& readings, Findings& findings);
void check_clock(const Readings& readings, Findings& findings);
void check_link(const Readings& readings, Findings& findings);
void check_share(const Readings& readings, Findings& findings);
void check_products(const Readings& readings, Findings& findings);

// Of the ranks together.

void check_ladder(const Readings& first_rank, Findings& findings);
void check_placement(std::span<const Readings> ranks, Findings& findings);
void check_likeness(std::span<const Readings> ranks, Findings& findings);

/// Such as "rank 2" or "ranks 0-3,8".
std::string name_ranks(std::span<const int> ranks);

}  // namespace corbel::doctor
