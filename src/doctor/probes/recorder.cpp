// A line is "step TIMEOUTS NAME" or "read RANK READING".
#include "doctor/probes/recorder.hpp"

#include <charconv>
#include <exception>

#include <fmt/core.h>

namespace corbel::doctor {
namespace {

constexpr std::string_view step_word = "step ";
constexpr std::string_view reading_word = "read ";

/// Splits what follows a line's first word into a number and the rest.
std::pair<double, std::string_view> split(std::string_view line) {
  line.remove_prefix(line.find(' ') + 1);
  double number = 0;
  std::from_chars(line.data(), line.data() + line.size(), number);
  return {number, line.substr(line.find(' ') + 1)};
}

}  // namespace

void Recorder::pass_on(int rank, const Reading& reading) const {
  if (send_) send_(fmt::format("{}{} {}", reading_word, rank, encode(reading)));
}

void Recorder::step(std::string_view name, double timeouts) const {
  if (send_) send_(fmt::format("{}{} {}", step_word, timeouts, name));
}

system::Ending::How run_probe(const key::Probe& probe, double timeout,
                              const std::function<void(Recorder&)>& work,
                              std::vector<Readings>& ranks) {
  const auto in_child = [&](const system::SendLine& send) {
    Recorder recorder(ranks.front(), send);
    try {
      work(recorder);
    } catch (const std::exception& error) {
      recorder.set(probe.failure, fmt::format("failed ({})", error.what()));
    }
  };
  std::string step = "start";
  double seconds = timeout;
  const auto receive = [&](std::string_view line) {
    const auto [number, rest] = split(line);
    if (line.starts_with(step_word)) {
      step = rest;
      seconds = number * timeout;
    } else if (std::optional<Reading> reading = decode(rest)) {
      const auto rank = static_cast<std::size_t>(number);
      if (rank >= ranks.size()) ranks.resize(rank + 1);
      ranks[rank].set(std::move(*reading));
    }
    return seconds;
  };
  const system::Ending ending = system::run_isolated(in_child, seconds, receive);

  using How = system::Ending::How;
  Readings& own = ranks.front();
  if (!own[probe.failure] && ending.how != How::finished) {
    own.set(probe.failure, ending.how == How::hung
                               ? fmt::format("hung (no progress in {:g} s)", seconds)
                               : fmt::format("crashed ({})", ending.cause));
  }
  if (own[probe.failure]) own.set(probe.failed_step, step);
  return ending.how;
}

}  // namespace corbel::doctor
