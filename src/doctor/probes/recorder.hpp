// How a probe hands over its readings, and how it is kept from taking the doctor down with it.
#pragma once

#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/system_process.hpp"
#include "doctor/host/keys.hpp"

namespace corbel::doctor {

/// Passes each reading on at once, so that a crash loses none that came before it.
class Recorder {
 public:
  /// Without `send`, readings are only kept here.
  explicit Recorder(Readings known = {}, system::SendLine send = {})
      : readings_(std::move(known)), send_(std::move(send)) {}

  void set(NumberKey key, double number) { pass_on(0, readings_.set(key, number)); }
  void set(TextKey key, std::string_view text) { pass_on(0, readings_.set(key, text)); }
  /// Passes on a reading of this rank, as 0, or of another.
  void pass_on(int rank, const Reading& reading) const;

  /// Begins a step, which counts as hung if it takes `timeouts` times the timeout.
  void step(std::string_view name, double timeouts = 1) const;

  /// Those of earlier probes too.
  [[nodiscard]] const Readings& readings() const { return readings_; }

 private:
  Readings readings_;
  system::SendLine send_;
};

/// Runs `work` in a child process, and adds its readings to `ranks`, of which the first is this
/// rank's. If it throws, crashes or hangs, that and the step are recorded under `probe`.
system::Ending::How run_probe(const key::Probe& probe, double timeout,
                              const std::function<void(Recorder&)>& work,
                              std::vector<Readings>& ranks);

}  // namespace corbel::doctor
