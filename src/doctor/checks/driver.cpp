// Whether the build, the driver and the card suit each other.
#include <fmt/core.h>

#include "doctor/checks/cards.hpp"
#include "doctor/checks/checks.hpp"

namespace corbel::doctor {
namespace {

/// A smaller gap is within the error of the estimate below.
constexpr double much_stronger = 1.5;

/// Nominal GFLOP/s in double precision, or 0 if unknown.
double double_rate(const Readings& readings, int card) {
  const int capability = readings.count(key::card_capability.at(card));
  // Cards for computing have tensor cores or many lanes for it, and the others two lanes an SM.
  const int lanes = capability == 90 ? 128 : capability == 80 || capability == 100 ? 64 : 2;
  if (capability < oldest_capability) return 0;
  return 2e-3 * lanes * readings.count(key::card_sms.at(card)) *
         readings.count(key::card_mhz.at(card));
}

void check_missing_gpu(const Readings& readings, Findings& findings) {
  const std::string card = readings[key::card_name.at(0)].value_or("GPU");
  const bool has_card = readings.count(key::cards) > 0;
  const auto add = [&](Severity severity, std::string message, const char* remedy) {
    findings.push_back({"driver", severity, std::move(message), remedy});
  };
  if (!readings[key::toolkit]) {
    add(has_card ? Severity::warning : Severity::note,
        fmt::format("This build has no CUDA, so Corbel runs on the CPU{}.",
                    has_card ? " and leaves the " + card + " idle" : ""),
        "To use a GPU, build Corbel with a CUDA toolkit, 12 or later, on PATH.");
  } else if (has_card) {
    add(Severity::error,
        fmt::format("NVML sees the {}, but {}, so Corbel runs on the CPU.", card,
                    readings[key::driver_cuda] ? "CUDA sees no GPU"
                                               : "libcuda.so.1 is missing or only a stub"),
        "Take the toolkit's stubs folder off LD_LIBRARY_PATH. In a container, add `compute` to "
        "NVIDIA_DRIVER_CAPABILITIES. Otherwise reinstall the driver.");
  } else {
    add(Severity::note,
        fmt::format("{}{}, so Corbel runs on the CPU.",
                    readings[key::driver_cuda] ? "The NVIDIA driver sees no GPU"
                                               : "There is no NVIDIA driver",
                    readings.count(key::pci_cards) > 0 ? ", though a card is on the PCI bus" : ""),
        "Nothing, if no GPU was meant to be here. Otherwise install its driver, or give this "
        "container or job access to it.");
  }
}

}  // namespace

void check_driver(const Readings& readings, Findings& findings) {
  const int driver = readings.count(key::driver_cuda);
  const int toolkit = readings.count(key::toolkit);
  const auto nvml_error = readings[key::nvml_error];
  // Within a major release, machine code runs on any driver.
  if (driver > 0 && driver / 1000 < toolkit / 1000) {
    findings.push_back(
        {"driver", Severity::error,
         fmt::format("The NVIDIA driver is too old: it supports CUDA {}, and this build needs {}. "
                     "Corbel runs on the CPU.",
                     cuda_name(driver), toolkit / 1000),
         fmt::format("Update the driver to one for CUDA {}{}.", toolkit / 1000,
                     driver >= 12000 ? ", or build Corbel with CUDA " + cuda_name(driver) : "")});
  } else if (const auto error = readings[key::driver_error]) {
    findings.push_back({"driver", Severity::error,
                        fmt::format("The NVIDIA driver does not start: {}{}.", *error,
                                    nvml_error ? "; NVML says: " + *nvml_error : ""),
                        "See whether nvidia-smi works. After an update of the driver, reboot, so "
                        "that its kernel module matches its libraries."});
  } else if (nvml_error) {
    findings.push_back({"driver", Severity::note,
                        fmt::format("NVML does not start ({}), so clocks, the PCIe link and hidden "
                                    "cards are not checked.",
                                    *nvml_error),
                        "See whether nvidia-smi works."});
  }
  const bool is_explained = readings[key::driver_error] || readings[key::driver_probe.failure] ||
                            (driver > 0 && readings[key::variable("CUDA_VISIBLE_DEVICES")]);
  if (readings.count(key::visible_cards) == 0 && !is_explained) {
    check_missing_gpu(readings, findings);
  }
}

void check_code(const Readings& readings, Findings& findings) {
  if (!readings[key::card_in_use]) return;
  const std::string card = readings.text(in_use(readings, key::card_name));
  const int capability = readings.count(in_use(readings, key::card_capability));
  if (capability < oldest_capability) {
    findings.push_back({"native_code", Severity::error,
                        fmt::format("The {} is sm_{}, and Corbel needs sm_{} or later, so it runs "
                                    "on the CPU.",
                                    card, capability, oldest_capability),
                        "Use a card of the Turing generation or later."});
    return;
  }
  if (!readings[key::code]) return;
  const int code = readings.count(key::code);
  const std::string built = readings.text(key::architectures);
  const auto lists = [&](const char* suffix) {
    return (' ' + built + ' ').find(fmt::format(" {}{} ", code, suffix)) != std::string::npos;
  };
  const bool is_from_ptx =
      code / 10 != capability / 10 || (lists("-virtual") && !lists("-real") && !lists(""));
  if (!is_from_ptx) return;
  const std::string forced = readings.text(key::variable("CUDA_FORCE_PTX_JIT"));
  const bool is_forced = code == 0 && !forced.empty() && forced != "0";
  findings.push_back(
      {"native_code", code == 0 ? Severity::error : Severity::warning,
       fmt::format("This build ({}) has no {} for the {} (sm_{}), so {}.", built,
                   is_forced ? "PTX" : "machine code", card, capability,
                   code == 0
                       ? "no kernel can run"
                       : fmt::format("the driver compiles the PTX of sm_{} at start-up", code)),
       is_forced
           ? "Unset CUDA_FORCE_PTX_JIT."
           : fmt::format("Build Corbel again with -DCMAKE_CUDA_ARCHITECTURES={}.", capability)});
}

void check_choice_of_card(const Readings& readings, Findings& findings) {
  // Several ranks take several cards, and whether those are alike is another check.
  if (!readings[key::card_in_use] || readings.count(key::ranks) > 1) return;
  const int used = readings.count(key::card_in_use);
  int best = used;
  for (int card = 0; card < readings.count(key::cards); ++card) {
    if (double_rate(readings, card) > double_rate(readings, best)) best = card;
  }
  const std::string name = readings.text(key::card_name.at(used));
  const std::string best_name = readings.text(key::card_name.at(best));
  const double rate = double_rate(readings, used);
  const double best_rate = double_rate(readings, best);
  // A card of the same model differs only by its share or its clock, which have their own checks.
  if (best_rate <= much_stronger * rate || name == best_name) return;
  const bool is_hidden = best >= readings.count(key::visible_cards);
  findings.push_back(
      {"weaker_gpu", Severity::warning,
       fmt::format("The weaker GPU is in use: the {} does about {:.2g} TFLOP/s in double "
                   "precision, and the {}{} about {:.2g}.",
                   name, rate / 1e3, best_name, is_hidden ? ", which is hidden," : "",
                   best_rate / 1e3),
       fmt::format("Set CUDA_VISIBLE_DEVICES={}.",
                   readings[key::card_uuid.at(best)].value_or(std::to_string(best)))});
}

}  // namespace corbel::doctor
