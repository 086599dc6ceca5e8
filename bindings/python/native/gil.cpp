#include "gil.hpp"

#include <corbel/error.hpp>

#include <chrono>
#include <thread>

namespace corbel::python {
namespace {

/// Taking the GIL from a busy thread costs Python's switch interval of 5 ms, so do it seldom.
constexpr std::chrono::milliseconds signal_interval(50);

thread_local bool is_in_handler = false;

/// Before 3.14, a Python that is exiting ends a daemon thread here by unwinding its stack, which
/// would abort the process. So the thread waits for the exit, as later versions have it.
template <class Take>
auto take_gil(Take&& take) {
  try {
    return take();
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

PyThreadState* give_up_gil() {
  if (is_in_handler) throw InputError("a signal handler cannot use Corbel during another call");
  return PyEval_SaveThread();
}

}  // namespace

GilRelease::GilRelease() : state_(give_up_gil()) {}

GilRelease::~GilRelease() {
  take_gil([this] { PyEval_RestoreThread(state_); });
}

bool is_interrupted() {
  thread_local std::chrono::steady_clock::time_point next_look;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look) return false;
  const PyGILState_STATE state = take_gil(PyGILState_Ensure);
  is_in_handler = true;
  const bool has_raised = PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0;
  is_in_handler = false;
  PyGILState_Release(state);
  if (!has_raised) next_look = now + signal_interval;
  return has_raised;
}

}  // namespace corbel::python
