// The two commands that need no solver.
#include "commands.hpp"

#include <algorithm>

#include "doctor/probes/examine.hpp"
#include "input.hpp"
#include "ranks.hpp"
#include "wording.hpp"

namespace corbel::cli {

void convert(const Request& request, Progress& progress, Outcome& outcome) {
  check_writable(request.output);
  const AnyMatrix matrix = load_matrix(request, progress, outcome);
  progress.show("writing " + request.output);
  std::visit([&](const auto& a) { write_matrix(request.output, a); }, matrix);
  outcome.message = "converted";
}

void diagnose(const Request& request, Outcome& outcome) {
  std::optional<doctor::Readings> other;
  if (!request.other_machine.empty() && is_first_rank()) {
    other = read_saved_readings(request.other_machine);
  }
  doctor::ExaminationSettings settings;
  settings.timeout = request.timeout.value_or(settings.timeout);
  auto [ranks, findings] = doctor::examine(settings);
  const auto faults = std::ranges::count_if(findings, doctor::is_fault, &doctor::Finding::severity);
  outcome.message = faults == 0 ? "no fault found" : counted(faults, "fault") + " found";
  Diagnosis& diagnosis = outcome.diagnosis.emplace();
  if (other) diagnosis.differences = doctor::compare(ranks.front(), *other);
  diagnosis.ranks = std::move(ranks);
  diagnosis.findings = std::move(findings);
  diagnosis.faults = faults;
}

}  // namespace corbel::cli
