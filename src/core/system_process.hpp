// Work that may crash or hang, run in a child process.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace corbel::system {

struct Ending {
  enum class How { finished, crashed, hung };

  How how = How::finished;
  std::string cause{};  ///< of a crash, such as "SIGSEGV" or "exit code 3"
};

/// Sends the parent a line that is not empty and holds no line break.
using SendLine = std::function<void(std::string_view line)>;

/// Runs `work` in a copy of this process, which must not have started CUDA, MPI or OpenMP's threads
/// if the work uses them. The copy is killed if it sends nothing for `seconds`; `receive` takes
/// each line, and returns the seconds to wait for the next. The copy prints to standard error
/// alone, leaves no core file, and dies with its parent. An exception that leaves `work` is a
/// crash.
Ending run_isolated(const std::function<void(const SendLine&)>& work, double seconds,
                    const std::function<double(std::string_view line)>& receive);

/// Has a crash call `last_words` with the signal's name before the process dies. That is a best
/// effort, for use under `run_isolated`: the call may itself crash or hang.
void on_crash(std::function<void(const std::string& signal)> last_words);

}  // namespace corbel::system
