// Child processes, libraries on demand, and the machine.
#include "core/system_process.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include <gtest/gtest.h>
#include <unistd.h>

#include "core/system_library.hpp"
#include "core/system_machine.hpp"

namespace corbel::test {
namespace {

using How = system::Ending::How;

struct Child {
  std::vector<std::string> lines;
  system::Ending ending;

  /// Sends a first line, after which it has `seconds` for the rest.
  explicit Child(const std::function<void(const system::SendLine&)>& rest, double seconds = 60) {
    const auto work = [&](const system::SendLine& send) {
      send("first");
      rest(send);
    };
    ending = system::run_isolated(work, 60, [&](std::string_view line) {
      lines.emplace_back(line);
      return seconds;
    });
  }
};

TEST(Isolation, PassesOnLinesOfAnyLength) {
  const std::string large(200'000, 'x');
  const Child child([&](const system::SendLine& send) { send(large); });
  EXPECT_EQ(child.ending.how, How::finished);
  EXPECT_EQ(child.lines, (std::vector<std::string>{"first", large}));
}

TEST(Isolation, NamesEachKindOfEnd) {
  const auto cause = [](void (*end)()) {
    const Child child([end](const system::SendLine& /*send*/) { end(); });
    EXPECT_EQ(child.ending.how, How::crashed);
    EXPECT_EQ(child.lines, std::vector<std::string>{"first"});
    return child.ending.cause;
  };
  EXPECT_EQ(cause([] { std::raise(SIGKILL); }), "SIGKILL");
  EXPECT_EQ(cause([] { std::_Exit(0); }), "exit code 0");
  EXPECT_EQ(cause([] { throw std::runtime_error("expected by the test"); }), "SIGABRT");
  EXPECT_EQ(Child([](const system::SendLine& /*send*/) { pause(); }, 0.01).ending.how, How::hung);
}

TEST(Isolation, GivesACrashItsLastWords) {
  const Child child([](const system::SendLine& send) {
    system::on_crash([&](const std::string& signal) { send(signal); });
    std::raise(SIGSEGV);
  });
  EXPECT_EQ(child.lines.back(), "SIGSEGV");
  EXPECT_EQ(child.ending.cause, "SIGSEGV");
}

TEST(SharedLibrary, TakesTheFirstThatLoads) {
  const system::SharedLibrary library({"libcorbel_absent.so", "libm.so.6"});
  ASSERT_TRUE(library);
  double (*cube_root)(double) = nullptr;
  library.bind(cube_root, "cbrt");
  EXPECT_EQ(cube_root(8), 2);
  EXPECT_EQ(system::file_holding(reinterpret_cast<const void*>(cube_root)), library.path());
  EXPECT_EQ(library.find<void()>("absent"), nullptr);
  EXPECT_THROW(library.bind<InputError>(cube_root, "absent"), InputError);
}

TEST(SharedLibrary, SaysWhyNoneLoads) {
  const std::string beside = system::beside_corbel("libcorbel_absent.so");
  EXPECT_EQ(access(system::beside_corbel("core_test").c_str(), X_OK), 0);
  const system::SharedLibrary library({beside});
  EXPECT_FALSE(library);
  EXPECT_NE(library.failure().find(beside), std::string::npos);
  void (*function)() = nullptr;
  EXPECT_THROW(library.bind(function, "malloc"), DeviceError);
}

TEST(Machine, AsksForMoreCpusWithoutKeepingThem) {
  const std::vector<int> bound = system::bound_cpus();
  EXPECT_TRUE(std::ranges::includes(system::permitted_cpus(), bound));
  EXPECT_EQ(system::bound_cpus(), bound);
  EXPECT_EQ(system::count_cores(std::span(bound).first(1)), 1);
}

}  // namespace
}  // namespace corbel::test
