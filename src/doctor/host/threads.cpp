#include "doctor/host/threads.hpp"

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "core/system_machine.hpp"
#include "doctor/host/keys.hpp"

namespace corbel::doctor {

void read_threads(int threads, Readings& readings) {
  const std::vector<int> cpus = system::bound_cpus();
  readings.set(key::threads, threads);
  readings.set(key::cpus, static_cast<double>(cpus.size()));
  readings.set(key::cpu_list, format_ranges(cpus));
  readings.set(key::cores, system::count_cores(cpus));
  if (const auto quota = system::cpu_quota()) readings.set(key::cpu_quota, *quota);
}

void check_threads(const Readings& readings, Findings& findings) {
  const int threads = readings.count(key::threads);
  const int cpus = readings.count(key::cpus);
  const auto asked = readings[key::variable("OMP_NUM_THREADS")];
  const std::string start = fmt::format("Corbel starts {} threads{}", threads,
                                        asked ? " (OMP_NUM_THREADS=" + *asked + ")" : "");
  if (threads > cpus) {
    findings.push_back(
        {"threads", Severity::warning,
         fmt::format("{}, but this process may run on only {} core{} (CPU {}), so they take turns "
                     "and wait for each other.",
                     start, readings.count(key::cores), readings.count(key::cores) == 1 ? "" : "s",
                     readings.text(key::cpu_list)),
         fmt::format("Set OMP_NUM_THREADS={}, or give the process more cores.", cpus)});
  } else if (const auto quota = readings[key::cpu_quota]; quota && threads > std::ceil(*quota)) {
    // Short bursts do run on all cores, so the default is not wrong, as an explicit count is.
    findings.push_back(
        {"threads", asked ? Severity::warning : Severity::note,
         fmt::format("{}, but its container allows the time of only {:.3g} cores, and pauses all "
                     "threads when that is spent.",
                     start, *quota),
         fmt::format("Set OMP_NUM_THREADS={:.0f}, or raise the container's CPU limit.",
                     std::ceil(*quota))});
  }
}

std::string format_ranges(std::span<const int> numbers) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

std::vector<int> parse_ranges(std::string_view text) {
  std::vector<int> numbers;
  const char* const end = text.data() + text.size();
  bool closes_range = false;
  for (const char* next = text.data();; closes_range = *next++ == '-') {
    int number = 0;
    const auto [stop, error] = std::from_chars(next, end, number);
    if (error != std::errc{}) break;
    while (closes_range && numbers.back() + 1 < number) numbers.push_back(numbers.back() + 1);
    numbers.push_back(number);
    if ((next = stop) == end) break;
  }
  return numbers;
}

}  // namespace corbel::doctor
