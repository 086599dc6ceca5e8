// Memory accounts, copies, and the state that the runtime keeps for the caller.
#include <corbel/error.hpp>

#include <gtest/gtest.h>

#include "numeric/cuda/executor.hpp"
#include "numeric/cuda/on_card.hpp"

namespace corbel::test {
namespace {

TEST(CudaContext, KeepsToItsLimitAndRemembersItsPeak) {
  cuda::Context context({.memory_limit = 1000});
  cuda::Buffer<char> first(context);
  cuda::Buffer<char> second(context);
  first.reserve(600);
  EXPECT_THROW(second.reserve(401), MemoryError);
  second.reserve(300);
  first.clear();
  second.reserve(700);
  EXPECT_EQ(context.peak_bytes(), 900);
}

TEST(CudaContext, TellsDeviceMemoryFromHostMemoryAndCopiesBetweenThem) {
  cuda::Context context({});
  std::vector<double> host{1, 2, 3, 4};
  const OnCard<double> card(context, {0, 0, 0, 0, 0, 0});
  EXPECT_TRUE(cuda::gpu_is_started());
  EXPECT_TRUE(cuda::is_device_memory(card.data() + 1));
  EXPECT_FALSE(cuda::is_device_memory(host.data()));
  EXPECT_FALSE(context.can_address(host.data()));
  EXPECT_TRUE(cuda::kernels_can_address<double>(context, card.data() + 1));
  EXPECT_FALSE(cuda::kernels_can_address<std::complex<double>>(context, card.data() + 1));

  context.copy(card.data(), 24, host.data(), 16, 16, 2);
  EXPECT_EQ(card.download(), (std::vector<double>{1, 2, 0, 3, 4, 0}));
  cuda::copy_bytes(host.data(), card.data() + 1, 32, nullptr);
  EXPECT_EQ(host, (std::vector<double>{2, 0, 3, 4}));
}

}  // namespace
}  // namespace corbel::test
