// Ranks for tests, over each transport that a test program has.
#pragma once

#include <corbel/communicator.hpp>
#include <corbel/error.hpp>

#include <functional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace corbel::test {

using RankBody = std::function<void(const Communicator&)>;

struct Carrier {
  const char* name;
  /// Runs the body on up to `most_ranks` ranks.
  void (*run)(int ranks, const RankBody& body, const CommunicatorOptions& options);
};

inline constexpr int most_ranks = 5;

/// Each program defines it.
std::vector<Carrier> carriers();

class OnRanks : public testing::TestWithParam<Carrier> {
 protected:
  static void on_ranks(int ranks, const RankBody& body, Device device = Device::cpu) {
    GetParam().run(ranks, body, {.device = device});
  }
};

inline std::string carrier_name(const testing::TestParamInfo<Carrier>& info) {
  return info.param.name;
}

/// Expects `work` to throw an Error of that status whose message holds `text`.
inline void expect_error(Status status, const std::string& text,
                         const std::function<void()>& work) {
  try {
    work();
    ADD_FAILURE() << "no error; expected " << text;
  } catch (const Error& error) {
    EXPECT_STREQ(to_string(error.status()), to_string(status)) << error.what();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, text, error.what());
  }
}

/// An allgather over another communicator, as a client of CAL would write it.
Allgather allgather_over(const Communicator& communicator);

}  // namespace corbel::test
