// Giving up the GIL for the library's work, and taking it for Python's signal handlers.
#pragma once

#include <nanobind/nanobind.h>

namespace corbel::python {

/// Other Python threads may run while one of these lives.
class GilRelease {
 public:
  /// Refuses a signal handler that runs inside a call, whose objects it could pull apart.
  GilRelease();
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease();

 private:
  PyThreadState* state_;
};

/// Returns work(), during which other Python threads may run.
template <class Work>
auto without_gil(Work&& work) {
  const GilRelease release;
  return work();
}

/// Whether a signal handler has raised an exception, which then stays pending.
bool is_interrupted();

}  // namespace corbel::python
