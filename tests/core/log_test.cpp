// The log reads its environment once, so the cases of that run in fresh processes.
#include "core/log.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include <gtest/gtest.h>

namespace corbel {
namespace {

[[noreturn]] void log_and_exit(const char* level, const std::string& path) {
  setenv("CORBEL_LOG_LEVEL", level, 1);
  setenv("CORBEL_LOG_FILE", path.c_str(), 1);
  log_line(LogLevel::warning, "first {}", 1);
  log_line(LogLevel::phase, "second {}", 2);
  std::_Exit(0);
}

TEST(LogDeathTest, FollowsTheEnvironment) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto succeeds = testing::ExitedWithCode(0);
  EXPECT_EXIT(log_and_exit("", ""), succeeds, "^$");
  EXPECT_EXIT(log_and_exit("2", ""), succeeds, "warning: first 1\n$");
  EXPECT_EXIT(log_and_exit("5", ""), succeeds, "phase: second 2\n$");

  const std::string path = std::filesystem::absolute("log_test.log");
  EXPECT_EXIT(log_and_exit("2", path + "/absent"), succeeds, "cannot append.*first 1");
  EXPECT_EXIT(log_and_exit("", path), succeeds, "^$");
  std::ifstream file(path);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  EXPECT_TRUE(text.ends_with("warning: first 1\n")) << text;
  std::filesystem::remove(path);
}

TEST(Log, ACallbackGetsItsLevelsAndMayThrow) {
  std::string lines;
  set_log_level(LogLevel::warning);
  set_log_callback([&](LogLevel /*level*/, std::string_view line) {
    lines += line;
    throw std::runtime_error("dropped");
  });
  for (const LogLevel level : {LogLevel::error, LogLevel::decision, LogLevel::warning}) {
    log_line(level, "{}", static_cast<int>(level));
  }
  set_log_callback({});
  set_log_level(LogLevel::off);
  EXPECT_EQ(lines, "12");
}

}  // namespace
}  // namespace corbel
