#include "doctor/host/warn.hpp"

#include <atomic>

#include "core/log.hpp"
#include "core/system_machine.hpp"
#include "doctor/host/keys.hpp"
#include "doctor/host/threads.hpp"
#include "doctor/host/variables.hpp"

namespace corbel::doctor {

void warn_once(int threads) {
  static std::atomic<bool> has_warned = false;
  if (!log_is_on(LogLevel::warning) || has_warned.exchange(true)) return;
  Readings readings;
  read_variables(readings);
  read_threads(threads, readings);
  if (readings[key::variable("CUDA_VISIBLE_DEVICES")]) {
    readings.set(key::pci_cards, system::count_nvidia_cards());
  }
  Findings findings;
  check_variables(readings, findings);
  check_threads(readings, findings);
  for (const Finding& finding : findings) {
    if (!is_fault(finding.severity)) continue;
    log_line(LogLevel::warning, "{} {}", finding.message, finding.remedy);
  }
}

}  // namespace corbel::doctor
