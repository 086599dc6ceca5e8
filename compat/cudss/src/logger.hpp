// The log that CUDSS_LOG_LEVEL, CUDSS_LOG_MASK, CUDSS_LOG_FILE and cudssLogger* control.
#pragma once

#include <cstdio>
#include <string>

namespace corbel::cudss {

/// Level k is bit k - 1 of the mask.
enum class Level { error = 1, trace, hint, info, call };

inline constexpr int highest_level = static_cast<int>(Level::call);
constexpr int mask_up_to(int level) { return (1 << level) - 1; }

using LogFunction = void (*)(int level, const char* function, const char* message);

/// The function of the interface that this thread is in, to which lines are ascribed.
extern thread_local const char* current_function;

bool is_logged(Level level) noexcept;
void write_line(Level level, const char* message) noexcept;

void set_log_mask(int mask);
/// For good: later settings change nothing.
void disable_log();
/// Gets the lines as well as a file that was asked for, and in the place of standard output.
void set_log_function(LogFunction function);
/// The file remains the caller's. Null is no file.
void set_log_stream(std::FILE* file);
/// `%i` in the path stands for the process's id. Returns whether the file could be opened.
bool open_log_file(std::string path);

}  // namespace corbel::cudss
