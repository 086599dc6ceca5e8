#include "core/system_process.hpp"

#include <corbel/error.hpp>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "core/stopwatch.hpp"
#include "core/system_descriptor.hpp"

namespace corbel::system {
namespace {

/// A child's own children may keep its pipe open, so its end is also looked for this often.
constexpr int poll_milliseconds = 50;
/// A process that is stuck inside a driver outlasts even SIGKILL, and is then left behind.
constexpr double seconds_to_die = 2;

constexpr std::array<std::pair<int, const char*>, 8> signal_names{{{SIGSEGV, "SIGSEGV"},
                                                                   {SIGBUS, "SIGBUS"},
                                                                   {SIGILL, "SIGILL"},
                                                                   {SIGFPE, "SIGFPE"},
                                                                   {SIGABRT, "SIGABRT"},
                                                                   {SIGKILL, "SIGKILL"},
                                                                   {SIGTERM, "SIGTERM"},
                                                                   {SIGPIPE, "SIGPIPE"}}};

std::string signal_name(int signal) {
  for (const auto& [number, name] : signal_names) {
    if (number == signal) return name;
  }
  return "signal " + std::to_string(signal);
}

[[noreturn]] void fail_to_start() {
  throw MemoryError(std::string("a child process cannot be started: ") + std::strerror(errno) +
                    "; free some memory, or raise the limits on processes and open files");
}

void write_line(int pipe, std::string_view line) {
  const std::string whole = std::string(line) + '\n';
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t count = ::write(pipe, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) ::_exit(EXIT_FAILURE);
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
  }
}

/// An empty line says that the work returned, which an exit code cannot: libraries call exit(0).
[[noreturn]] void be_child(const std::function<void(const SendLine&)>& work, int pipe,
                           pid_t parent) noexcept {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(EXIT_FAILURE);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  work([pipe](std::string_view line) { write_line(pipe, line); });
  std::fflush(nullptr);
  write_line(pipe, {});
  ::_exit(EXIT_SUCCESS);
}

/// A process that does not outlive this object.
class Child {
 public:
  explicit Child(pid_t id) : id_(id) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (ends_within(0)) return;
    ::kill(id_, SIGKILL);
    ends_within(seconds_to_die);
  }

  bool ends_within(double seconds) {
    for (const Stopwatch waited; !status_; ::poll(nullptr, 0, 1)) {
      int status = 0;
      // Where SIGCHLD is ignored, a child that has ended is unknown.
      if (::waitpid(id_, &status, WNOHANG) != 0) status_ = status;
      if (waited.seconds() >= seconds) break;
    }
    return status_.has_value();
  }

  [[nodiscard]] std::string cause_of_end() const {
    if (WIFSIGNALED(*status_)) return signal_name(WTERMSIG(*status_));
    return "exit code " + std::to_string(WEXITSTATUS(*status_));
  }

 private:
  pid_t id_;
  std::optional<int> status_;
};

/// Appends what arrives within a short while, and returns whether anything did.
bool read_more(int pipe, std::string& text) {
  pollfd watch{pipe, POLLIN, 0};
  if (::poll(&watch, 1, poll_milliseconds) <= 0) return false;
  std::array<char, 4096> buffer{};
  const ssize_t count = ::read(pipe, buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
  if (count == 0) ::poll(nullptr, 0, 1);
  return count > 0;
}

std::function<void(const std::string&)>& crash_action() {
  static std::function<void(const std::string&)> action;
  return action;
}

void handle_crash(int signal) {
  if (crash_action()) crash_action()(signal_name(signal));
  std::raise(signal);
}

}  // namespace

Ending run_isolated(const std::function<void(const SendLine&)>& work, double seconds,
                    const std::function<double(std::string_view line)>& receive) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  std::fflush(nullptr);  // or the child might print the same again
  const pid_t parent = ::getpid();
  const pid_t id = ::fork();
  if (id < 0) fail_to_start();
  if (id == 0) be_child(work, writer.get(), parent);
  Child child(id);
  writer.close();

  std::string text;
  for (Stopwatch silence;;) {
    const bool had_ended = child.ends_within(0);
    if (!read_more(reader.get(), text)) {
      if (had_ended) return {Ending::How::crashed, child.cause_of_end()};
      if (silence.seconds() > seconds) return {Ending::How::hung};
    }
    for (std::size_t end = 0; (end = text.find('\n')) != text.npos; text.erase(0, end + 1)) {
      if (end == 0) return {};
      seconds = receive(std::string_view(text).substr(0, end));
      silence = {};
    }
  }
}

void on_crash(std::function<void(const std::string& signal)> last_words) {
  crash_action() = std::move(last_words);
  struct sigaction action {};
  action.sa_handler = handle_crash;
  action.sa_flags = SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    ::sigaction(signal, &action, nullptr);
  }
}

}  // namespace corbel::system
