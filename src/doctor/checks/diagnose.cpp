// Runs the checks, and merges what several ranks found alike.
#include <algorithm>

#include "doctor/checks/checks.hpp"
#include "doctor/host/threads.hpp"
#include "doctor/host/variables.hpp"

namespace corbel::doctor {
namespace {

Findings diagnose_rank(const Readings& readings) {
  Findings findings;
  if (readings.all().empty()) return findings;  // a rank that never answered
  for (const auto check :
       {check_variables, check_threads, check_probes, check_blas, check_driver, check_code,
        check_choice_of_card, check_clock, check_link, check_share, check_products}) {
    check(readings, findings);
  }
  return findings;
}

}  // namespace

Findings diagnose(std::span<const Readings> ranks) {
  Findings findings;
  std::vector<std::vector<int>> finders;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    for (Finding& finding : diagnose_rank(ranks[rank])) {
      const auto place = std::ranges::find(findings, finding) - findings.begin();
      if (place == std::ssize(findings)) {
        findings.push_back(std::move(finding));
        finders.emplace_back();
      }
      finders[place].push_back(rank);
    }
  }
  for (std::size_t k = 0; ranks.size() > 1 && k < findings.size(); ++k) {
    findings[k].message.insert(0, "On " + name_ranks(finders[k]) + ": ");
  }
  check_ladder(ranks.front(), findings);
  check_placement(ranks, findings);
  check_likeness(ranks, findings);
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

}  // namespace corbel::doctor
