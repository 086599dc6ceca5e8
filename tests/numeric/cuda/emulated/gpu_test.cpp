// The reasons that are given for having no GPU.
#include <cstdlib>

#include <gtest/gtest.h>

#include "emulator/control.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::test {
namespace {

void expect_reason(const emulator::Settings& settings, const char* words) {
  const emulator::ScopedSettings scope(settings);
  const cuda::GpuSearch search = cuda::find_gpu();
  EXPECT_FALSE(search.gpu.has_value());
  EXPECT_NE(search.reason.find(words), std::string::npos) << search.reason;
}

TEST(FindGpu, SaysWhyThereIsNone) {
  expect_reason({.driver_version = 0}, "no NVIDIA driver");
  expect_reason({.driver_version = 11080}, "supports CUDA 11.8");
  expect_reason({.capability = 70}, "is sm_70");
  setenv("CUDA_VISIBLE_DEVICES", "9", 1);
  expect_reason({.devices = 0}, "CUDA_VISIBLE_DEVICES=\"9\"");
  unsetenv("CUDA_VISIBLE_DEVICES");
  expect_reason({.devices = 0}, "sees no GPU");
}

TEST(FindGpu, WorksOutTheCardsRates) {
  const cuda::GpuSearch search = cuda::find_gpu();
  ASSERT_TRUE(search.gpu.has_value());
  // Three multiprocessors of 128 lanes, and a bus of 512 bits, all at 2 GHz.
  EXPECT_EQ(search.gpu->single_flops, 3 * 128 * 2 * 2e9);
  EXPECT_EQ(search.gpu->bandwidth, 64 * 2 * 2e9);
}

}  // namespace
}  // namespace corbel::test
