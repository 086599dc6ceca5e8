// The doctor's report for people: the machine, the findings, and what differs from another machine.
#include <algorithm>

#include <fmt/core.h>

#include "doctor/checks/cards.hpp"
#include "outcome.hpp"
#include "wording.hpp"

namespace corbel::cli {
namespace {

namespace key = doctor::key;
using doctor::Readings;

/// A list of what is known.
class Phrases {
 public:
  explicit Phrases(const Readings& readings) : readings_(readings) {}

  /// `{}` in the phrase stands for the reading.
  template <class T>
  Phrases& add(doctor::Key<T> key, std::string_view phrase = "{}") {
    const doctor::Reading* const reading = readings_.find(key.name());
    return reading != nullptr ? add(fmt::format(fmt::runtime(phrase), describe(*reading))) : *this;
  }

  Phrases& add(std::string_view phrase) {
    if (!phrase.empty()) text_.append(text_.empty() ? "" : ", ").append(phrase);
    return *this;
  }

  [[nodiscard]] std::string line(std::string_view label) const {
    return text_.empty() ? "" : labelled(label, text_);
  }

 private:
  const Readings& readings_;
  std::string text_;
};

std::string describe_host(const Readings& readings) {
  const auto list = [&] { return Phrases(readings); };
  Phrases variables = list();
  for (const doctor::Reading& reading : readings.all()) {
    if (!reading.name.starts_with(key::variable("").name())) continue;
    variables.add(reading.name.substr(reading.name.find('.') + 1) + '=' + describe(reading));
  }
  return list()
             .add(key::host)
             .add(key::processor)
             .add(counted(readings.count(key::threads), "thread") + " on " +
                  counted(readings.count(key::cores), "core"))
             .add(key::host_bandwidth, "a core copies {} GB/s")
             .line("Host") +
         variables.line("Variables") +
         list()
             .add(readings[key::blas_version] ? key::blas_version : key::blas_library)
             .line("BLAS") +
         list().add(key::blas_rate, "dgemm does {} GFLOP/s on one core").line("");
}

std::string describe_gpu(const Readings& readings) {
  if (!readings[key::card_in_use]) return labelled("GPU", "none in use");
  const auto list = [&] { return Phrases(readings); };
  const auto products = [&](Phrases phrases, const key::Products& keys, const char* label) {
    return phrases.add(keys.tried, "{} products checked")
        .add(keys.double_rate, "FP64 {} TFLOP/s")
        .add(keys.half_rate, "FP16 {} TFLOP/s")
        .line(label);
  };
  const int cublaslt = readings.count(key::cublaslt_version);
  return list()
             .add(in_use(readings, key::card_name))
             .add(in_use(readings, key::card_capability), "sm_{}")
             .add(in_use(readings, key::card_gib), "{} GiB")
             .add(key::sms_reached, "{} SMs reached")
             .add(key::loaded_mhz, "{} MHz under load")
             .line("GPU") +
         list()
             .add(key::driver_version)
             .add(fmt::format("for CUDA {}; Corbel is built with {}",
                              doctor::cuda_name(readings.count(key::driver_cuda)),
                              doctor::cuda_name(readings.count(key::toolkit))))
             .line("Driver") +
         list()
             .add(key::launch_latency, "{} us")
             .add(key::round_trip, "{} us with a wait")
             .line("Launch") +
         list()
             .add(key::upload_bandwidth, "{} GB/s to the card")
             .add(key::download_bandwidth, "{} from it")
             .add(key::device_bandwidth, "{} within it")
             .add(key::link_generation, "PCIe generation {}")
             .add(key::link_width, "x{}")
             .line("Copies") +
         products(list(), key::gemm, "GEMM") +
         products(list().add(cublaslt > 0 ? doctor::cublas_name(cublaslt) : ""), key::cublaslt,
                  "cuBLASLt");
}

std::string describe_job(const Readings& readings) {
  return Phrases(readings)
             .add(key::mpi_version)
             .add(readings[key::ranks] ? counted(readings.count(key::ranks), "rank") : "")
             .line("MPI") +
         Phrases(readings).add(key::steps_passed).line("Steps passed") +
         Phrases(readings).add(key::device_route).line("Device data");
}

std::string describe_differences(const std::vector<doctor::Difference>& differences,
                                 const std::string& other) {
  if (differences.empty()) return fmt::format("\nNothing differs from {}.\n", other);
  const auto cell = [](const std::optional<doctor::Reading>& reading) {
    const std::string text = reading ? describe(*reading) : "(none)";
    return text.empty() ? "(empty)" : text;
  };
  constexpr std::size_t widest = 40;
  std::size_t name_width = std::string_view("Differences").size();
  std::size_t width = std::string_view("here").size();
  for (const doctor::Difference& difference : differences) {
    name_width = std::max(name_width, difference.name.size());
    width = std::max(width, std::min(widest, cell(difference.here).size()));
  }
  const auto row = [&](std::string_view name, std::string_view here, std::string_view there) {
    return fmt::format("{:<{}}  {:<{}}  {}\n", name, name_width, here, width, there);
  };
  std::string text = '\n' + row("Differences", "here", other);
  for (const auto& [name, here, there] : differences) text += row(name, cell(here), cell(there));
  return text;
}

}  // namespace

std::string text_diagnosis(const Request& request, const Outcome& outcome) {
  const Diagnosis& diagnosis = *outcome.diagnosis;
  const Readings& first = diagnosis.ranks.front();
  std::string text = describe_host(first) + describe_gpu(first) + describe_job(first);
  if (diagnosis.differences) {
    text += describe_differences(*diagnosis.differences, request.other_machine);
  }
  for (const doctor::Finding& finding : diagnosis.findings) {
    text += fmt::format("\n{}: [{}] {}\n  Remedy: {}\n", to_string(finding.severity), finding.check,
                        finding.message, finding.remedy);
  }
  return text + (diagnosis.faults == 0 ? "\nNo fault found.\n" : '\n' + outcome.message + ".\n");
}

}  // namespace corbel::cli
