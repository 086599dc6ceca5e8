// How the card in use behaved under load.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "doctor/checks/cards.hpp"
#include "doctor/checks/checks.hpp"

namespace corbel::doctor {
namespace {

/// Of the highest clock. Healthy cards settle somewhat below it, small ones by their power cap.
constexpr double low_clock = 0.7;
constexpr double lowered_power_limit = 0.9;

/// GB/s each way, before the overhead of packets.
double link_bandwidth(int generation, int width) { return 0.125 * std::ldexp(width, generation); }

}  // namespace

void check_clock(const Readings& readings, Findings& findings) {
  const auto add = [&](std::string message, std::string remedy) {
    findings.push_back({"clocks", Severity::warning, std::move(message), std::move(remedy)});
  };
  const int watts = readings.count(key::watts);
  const int default_watts = readings.count(key::default_watts);
  if (watts > 0 && watts < lowered_power_limit * default_watts) {
    add(fmt::format("The GPU's power limit is {} W, of a default {} W, which throttles its clock "
                    "under heavy load.",
                    watts, default_watts),
        fmt::format("As root, run `nvidia-smi --power-limit={}`.", default_watts));
  }
  if (!readings[key::loaded_mhz]) return;
  const int mhz = readings.count(key::loaded_mhz);
  const int highest = readings.count(in_use(readings, key::card_mhz));
  const auto reasons = static_cast<unsigned>(readings.count(key::slowdowns));
  const std::string evidence =
      fmt::format("Under load the GPU's clock is throttled to {} MHz, of {}", mhz, highest);
  if ((reasons & (driver_thermal | hardware_thermal)) != 0) {
    add(evidence + ", because it is too hot.", "Check its fans and the flow of air.");
  } else if ((reasons & (power_brake | hardware_slowdown)) != 0) {
    add(evidence + ", by the hardware's emergency slowdown.",
        "Check its power cables, the power supply and the cooling.");
  } else if ((reasons & power_cap) == 0 && mhz < low_clock * highest) {
    add(evidence + ", with neither heat nor power the reason: it is probably locked.",
        "As root, run `nvidia-smi --reset-gpu-clocks` and `nvidia-smi "
        "--reset-applications-clocks`.");
  }
}

void check_link(const Readings& readings, Findings& findings) {
  const int width = readings.count(key::link_width);
  const int generation = readings.count(key::link_generation);
  const int best_width = std::max(width, readings.count(key::best_link_width));
  const int best_generation = std::max(generation, readings.count(key::best_link_generation));
  if (width == 0 || generation == 0) return;
  if (width == best_width && generation == best_generation) return;
  // Copies that outrun the link take another way, as on Grace Hopper.
  const double upload = readings[key::upload_bandwidth].value_or(0);
  if (upload > link_bandwidth(generation, width)) return;
  findings.push_back(
      {"pcie", Severity::warning,
       fmt::format("Under load the GPU's PCIe link is generation {} x{}, where generation {} x{} "
                   "is possible. Copies to the card reach {:.3g} GB/s.",
                   generation, width, best_generation, best_width, upload),
       "Reseat the card, in a slot with all its lanes and without a riser, and check the slot's "
       "settings in the firmware."});
}

void check_share(const Readings& readings, Findings& findings) {
  const int reached = readings.count(key::sms_reached);
  const int whole = readings.count(in_use(readings, key::card_sms));
  if (reached == 0 || reached >= whole) return;
  const std::string evidence = fmt::format("A kernel gets {} of the {} SMs of the {}", reached,
                                           whole, readings.text(in_use(readings, key::card_name)));
  if (readings[in_use(readings, key::card_mig)]) {
    findings.push_back({"sm_count", Severity::note, evidence + ", which MIG has partitioned.",
                        "For more speed, ask for a larger instance or a whole card."});
    return;
  }
  const auto percentage = readings[key::variable("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE")];
  findings.push_back(
      {"sm_count", Severity::warning,
       evidence + (percentage ? " (CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=" + *percentage + ")." : "."),
       "Unless the card is meant to be shared, unset CUDA_MPS_ACTIVE_THREAD_PERCENTAGE, or raise "
       "the MPS server's default share."});
}

}  // namespace corbel::doctor
