// The log reads its environment once and can be disabled for good, so cases run in fresh processes.
#include <cstdio>
#include <cstdlib>
#include <string>

#include <cudss.h>
#include <gtest/gtest.h>
#include <unistd.h>

namespace corbel::test {
namespace {

/// Logs a hint and an error, each after its call, with standard output sent to standard error.
[[noreturn]] void log_after(void (*set_up)()) {
  std::fflush(stdout);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  set_up();
  cudssHandle_t handle = nullptr;
  cudssCreate(&handle);
  cudssSetThreadingLayer(handle, nullptr);
  cudssCreate(nullptr);
  std::exit(0);
}

struct LoggerDeathTest : testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
  const testing::ExitedWithCode succeeds{0};
};

TEST_F(LoggerDeathTest, FollowsTheEnvironment) {
  EXPECT_EXIT(log_after([] {}), succeeds, "^$");
  EXPECT_EXIT(log_after([] { setenv("CUDSS_LOG_LEVEL", "1", 1); }), succeeds,
              "^[^\n]*Error..cudssCreate. [^\n]* is null\n$");
  EXPECT_EXIT(log_after([] { setenv("CUDSS_LOG_LEVEL", "5", 1); }), succeeds,
              "Api.*Hint.*Api.*Error");
  EXPECT_EXIT(log_after([] { setenv("CUDSS_LOG_MASK", "4", 1); }), succeeds,
              "^[^\n]*Hint[^\n]*\n$");
}

void log_to_a_file_and_show_it() {
  setenv("CUDSS_LOG_LEVEL", "1", 1);
  setenv("CUDSS_LOG_FILE", "cudss_%i.log", 1);
  std::atexit([] {
    const std::string path = "cudss_" + std::to_string(getpid()) + ".log";
    char line[200] = "";
    if (std::FILE* file = std::fopen(path.c_str(), "r")) {
      if (std::fgets(line, sizeof line, file) != nullptr) std::printf("file: %s", line);
      std::fclose(file);
    }
    std::remove(path.c_str());
  });
}

TEST_F(LoggerDeathTest, NamesItsFileAfterTheProcess) {
  EXPECT_EXIT(log_after(log_to_a_file_and_show_it), succeeds, "^file: [^\n]* is null\n$");
}

void call_back() {
  cudssLoggerSetMask(1);
  cudssLoggerSetCallback([](int level, const char* function, const char* /*message*/) {
    cudssDestroy(nullptr);
    std::printf("%d %s\n", level, function);
  });
}

void disable() {
  cudssLoggerForceDisable();
  cudssLoggerSetLevel(5);
}

void misdirect() {
  cudssLoggerSetLevel(1);
  cudssLoggerSetFile(stderr);
  cudssLoggerSetLevel(6);
  cudssLoggerOpenFile("absent/folder.log");
  cudssLoggerSetFile(nullptr);
}

TEST_F(LoggerDeathTest, FollowsItsFunctions) {
  EXPECT_EXIT(log_after(call_back), succeeds, "^1 cudssCreate\n$");
  EXPECT_EXIT(log_after(disable), succeeds, "^$");
  EXPECT_EXIT(log_after(misdirect), succeeds, "use 0 to 5\n[^\n]*absent/folder.log\n$");
}

}  // namespace
}  // namespace corbel::test
