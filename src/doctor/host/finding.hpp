// A judgement on readings.
#pragma once

#include <string>
#include <vector>

namespace corbel::doctor {

enum class Severity {
  error,    ///< something gives wrong answers, or does not work
  warning,  ///< something is slower than it could be, or unsafe
  note,     ///< worth knowing, and no fault
};

struct Finding {
  std::string check;
  Severity severity = Severity::note;
  std::string message;  ///< the evidence
  std::string remedy;

  friend bool operator==(const Finding&, const Finding&) = default;
};

using Findings = std::vector<Finding>;

constexpr bool is_fault(Severity severity) { return severity != Severity::note; }

constexpr const char* to_string(Severity severity) {
  if (severity == Severity::error) return "error";
  return severity == Severity::warning ? "warning" : "note";
}

}  // namespace corbel::doctor
