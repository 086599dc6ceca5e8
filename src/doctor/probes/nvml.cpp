#include "doctor/probes/nvml.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "core/system_library.hpp"
#include "doctor/checks/cards.hpp"

namespace corbel::doctor {
namespace {

using Card = struct OpaqueCard*;

// Values of NVML's interface, which not every toolkit has a header for.
constexpr int success = 0;
constexpr int driver_not_loaded = 9;
constexpr int sm_clock = 1;
constexpr unsigned longest_text = 96;

constexpr std::chrono::milliseconds sampling_period{10};

/// A session. Every question may go unanswered: containers and small cards refuse many.
class Nvml {
 public:
  Nvml() : library_({"libnvidia-ml.so.1"}) {
    if (auto* start = library_.find<int()>("nvmlInit_v2")) status_ = start();
  }
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml() { call("nvmlShutdown"); }

  /// Why NVML did not start, if there is a driver.
  [[nodiscard]] std::optional<std::string> error() const {
    auto* explain = library_.find<const char*(int)>("nvmlErrorString");
    if (status_ == success || status_ == driver_not_loaded || !explain) return std::nullopt;
    return explain(status_);
  }

  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    auto* function = library_.find<int(Arguments...)>(name);
    return status_ == success && function != nullptr && function(arguments...) == success;
  }

  /// Calls a function whose last argument takes its answer.
  template <class Answer = unsigned, class... Arguments>
  std::optional<Answer> ask(const char* name, Arguments... arguments) const {
    Answer answer{};
    return call(name, arguments..., &answer) ? std::optional(answer) : std::nullopt;
  }

  template <class... Arguments>
  std::optional<std::string> ask_text(const char* name, Arguments... arguments) const {
    std::array<char, longest_text + 1> text{};
    if (!call(name, arguments..., text.data(), longest_text)) return std::nullopt;
    return text.data();
  }

  /// Null if NVML does not know the recorded card.
  [[nodiscard]] Card find(const Readings& readings, int index) const {
    const std::string bus = readings.text(key::card_bus.at(index));
    return ask<Card>("nvmlDeviceGetHandleByPciBusId_v2", bus.c_str()).value_or(nullptr);
  }

 private:
  system::SharedLibrary library_;
  int status_ = driver_not_loaded;
};

template <class T, class Value>
void record(Recorder& recorder, Key<T> key, const std::optional<Value>& value) {
  if (value) recorder.set(key, *value);
}

void read_card(const Nvml& nvml, Card card, int index, Recorder& recorder) {
  if (!recorder.readings()[key::card_name.at(index)]) {
    record(recorder, key::card_name.at(index), nvml.ask_text("nvmlDeviceGetName", card));
    record(recorder, key::card_mhz.at(index),
           nvml.ask("nvmlDeviceGetMaxClockInfo", card, sm_clock));
  }
  record(recorder, key::card_uuid.at(index), nvml.ask_text("nvmlDeviceGetUUID", card));
  unsigned partitioned = 0;
  if (nvml.ask("nvmlDeviceGetMigMode", card, &partitioned) && partitioned != 0) {
    recorder.set(key::card_mig.at(index), 1);
  }
  int major = 0;
  const auto minor = nvml.ask<int>("nvmlDeviceGetCudaComputeCapability", card, &major);
  if (!minor) return;
  const int capability = 10 * major + *minor;
  recorder.set(key::card_capability.at(index), capability);
  // Under MPS, CUDA gives the share for the number of SMs, and NVML still knows the whole.
  const int sms = static_cast<int>(nvml.ask("nvmlDeviceGetNumGpuCores", card).value_or(0)) /
                  lanes_per_sm(capability);
  if (sms > recorder.readings().count(key::card_sms.at(index))) {
    recorder.set(key::card_sms.at(index), sms);
  }
}

/// Calls `sample` on another thread while `load` runs, since a load may keep its own thread
/// waiting.
void sample_during(const std::function<void()>& load, const std::function<void()>& sample) {
  const std::jthread sampler([&](const std::stop_token& stop) {
    do {
      sample();
      std::this_thread::sleep_for(sampling_period);
    } while (!stop.stop_requested());
  });
  load();
}

}  // namespace

void read_nvml(Recorder& recorder) {
  recorder.step("NVML");
  const Nvml nvml;
  record(recorder, key::nvml_error, nvml.error());
  record(recorder, key::driver_version, nvml.ask_text("nvmlSystemGetDriverVersion"));
  const auto count = nvml.ask("nvmlDeviceGetCount_v2");
  if (!count) return;

  std::vector<Card> cards(recorder.readings().count(key::visible_cards));
  for (int i = 0; i < std::ssize(cards); ++i) cards[i] = nvml.find(recorder.readings(), i);
  // A visible card that NVML cannot place might otherwise be counted again as hidden.
  const bool all_placed = std::ranges::count(cards, nullptr) == 0;
  for (unsigned i = 0; all_placed && i < *count; ++i) {
    const auto card = nvml.ask<Card>("nvmlDeviceGetHandleByIndex_v2", i);
    if (card && std::ranges::count(cards, *card) == 0) cards.push_back(*card);
  }
  recorder.set(key::cards, static_cast<double>(cards.size()));
  for (int i = 0; i < std::ssize(cards); ++i) {
    if (cards[i] != nullptr) read_card(nvml, cards[i], i, recorder);
  }
}

void watch_clock(Recorder& recorder, const std::function<void()>& load) {
  const Nvml nvml;
  const Card card = nvml.find(recorder.readings(), recorder.readings().count(key::card_in_use));
  if (card == nullptr) return load();
  std::vector<std::pair<unsigned, unsigned long long>> samples;
  sample_during(load, [&] {
    using Bits = unsigned long long;
    auto reasons = nvml.ask<Bits>("nvmlDeviceGetCurrentClocksEventReasons", card);
    if (!reasons) reasons = nvml.ask<Bits>("nvmlDeviceGetCurrentClocksThrottleReasons", card);
    const auto mhz = nvml.ask("nvmlDeviceGetClockInfo", card, sm_clock);
    if (mhz) samples.emplace_back(*mhz, reasons.value_or(0));
  });
  if (!samples.empty()) {
    // The median of the later half: a card takes a moment to wake up.
    samples.erase(samples.begin(), samples.begin() + std::ssize(samples) / 2);
    std::ranges::sort(samples);
    const auto [mhz, reasons] = samples[samples.size() / 2];
    recorder.set(key::loaded_mhz, mhz);
    recorder.set(key::slowdowns, static_cast<double>(reasons));
  }
  const auto record_watts = [&](NumberKey key, const char* name) {
    if (const auto milliwatts = nvml.ask(name, card)) recorder.set(key, *milliwatts / 1000.0);
  };
  record_watts(key::watts, "nvmlDeviceGetEnforcedPowerLimit");
  record_watts(key::default_watts, "nvmlDeviceGetPowerManagementDefaultLimit");
}

void watch_link(Recorder& recorder, const std::function<void()>& load) {
  const Nvml nvml;
  const Card card = nvml.find(recorder.readings(), recorder.readings().count(key::card_in_use));
  if (card == nullptr) return load();
  std::optional<unsigned> width;
  std::optional<unsigned> generation;
  sample_during(load, [&] {
    width = std::max(width, nvml.ask("nvmlDeviceGetCurrPcieLinkWidth", card));
    generation = std::max(generation, nvml.ask("nvmlDeviceGetCurrPcieLinkGeneration", card));
  });
  record(recorder, key::link_width, width);
  record(recorder, key::link_generation, generation);
  record(recorder, key::best_link_width, nvml.ask("nvmlDeviceGetMaxPcieLinkWidth", card));
  record(recorder, key::best_link_generation, nvml.ask("nvmlDeviceGetMaxPcieLinkGeneration", card));
}

}  // namespace corbel::doctor
