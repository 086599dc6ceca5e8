#include "solver/public_call.hpp"

#include <corbel/error.hpp>

#include <new>

#include "core/interruption.hpp"
#include "core/log.hpp"
#include "core/trace.hpp"

namespace corbel {

void guarded(const std::function<void()>& call) {
  // Copying an exception allocates nothing, so this one is made beforehand.
  static const MemoryError exhausted(
      "the host ran out of memory; free some, or use mixed precision, which halves the factors");
  try {
    call();
  } catch (const Error& error) {
    write_log_line(LogLevel::error, error.what());
    throw;
  } catch (const std::bad_alloc&) {
    write_log_line(LogLevel::error, exhausted.what());
    throw MemoryError(exhausted);
  }
}

void run_public_call(const char* name, const Settings& settings,
                     const std::function<void()>& call) {
  const TraceRange range(name);
  Interruption interruption(settings.interrupt);
  const Interruption::Scope scope(settings.interrupt ? &interruption : nullptr);
  guarded(call);
}

}  // namespace corbel
