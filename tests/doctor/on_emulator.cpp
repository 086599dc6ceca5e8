// The doctor on the emulated GPU: `doctor_on_emulator TIMEOUT`. It prints rank 0's readings, and a
// line for each finding. EMULATED_SMS, EMULATED_CARDS and EMULATED_SM shape the card.
#include <cstdio>
#include <cstdlib>

#include "doctor/probes/examine.hpp"
#include "doctor/small_effort.hpp"
#include "emulator/control.hpp"

int main(int count, char** arguments) {
  using namespace corbel;
  if (count != 2) return EXIT_FAILURE;
  emulator::Settings card;
  const auto read = [](const char* name, int& setting) {
    if (const char* text = std::getenv(name)) setting = std::atoi(text);
  };
  read("EMULATED_SMS", card.multiprocessors);
  read("EMULATED_CARDS", card.devices);
  read("EMULATED_SM", card.capability);
  const emulator::ScopedSettings scope(card);

  const auto [ranks, findings] = doctor::examine({std::atof(arguments[1]), test::small_effort});
  if (ranks.empty()) return EXIT_SUCCESS;
  for (const doctor::Reading& reading : ranks.front().all()) {
    std::printf("%s\t%s\n", reading.name.c_str(), describe(reading).c_str());
  }
  bool has_fault = false;
  for (const doctor::Finding& finding : findings) {
    std::printf("%s\t%s\t%s\t%s\n", finding.check.c_str(), to_string(finding.severity),
                finding.message.c_str(), finding.remedy.c_str());
    has_fault = has_fault || is_fault(finding.severity);
  }
  return has_fault ? EXIT_FAILURE : EXIT_SUCCESS;
}
