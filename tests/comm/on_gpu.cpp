// Runs the tests if there is a GPU, and otherwise reports a skip.
#include <corbel/error.hpp>

#include <cstdio>
#include <vector>

#include <gtest/gtest.h>

#include "comm/gpu.hpp"
#include "comm/nccl.hpp"

namespace corbel::comm {
namespace {

// One GPU allows NCCL only one rank. That tries the real library's entry points and its ordering.
TEST(RealNccl, ARankSendsToItself) {
  try {
    Nccl::name();
  } catch (const CommunicationError& error) {
    GTEST_SKIP() << error.what();
  }
  const Nccl nccl(Nccl::make_id(), 0, 1, 60);
  const std::vector<int> sent(1 << 20, 7);
  const std::size_t bytes = sent.size() * sizeof(int);
  const auto stream = gpu::make_stream();
  const auto from = gpu::allocate(bytes);
  const auto to = gpu::allocate(bytes);
  const Outgoing out{0, from.get(), bytes};
  const Incoming in{0, to.get(), bytes};
  gpu::copy(from.get(), sent.data(), bytes, stream.get());
  nccl.enqueue({&out, 1}, {&in, 1}, stream.get());
  std::vector<int> received(sent.size());
  gpu::copy_and_finish(received.data(), to.get(), bytes, stream.get());
  EXPECT_TRUE(received == sent);
}

}  // namespace
}  // namespace corbel::comm

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&argc, argv);
  if (corbel::comm::gpu::count() > 0) return RUN_ALL_TESTS();
  std::puts("Skipped: there is no GPU.");
  return skipped;
}
