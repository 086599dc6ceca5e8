// Calls that fail on purpose. They run on the emulator alone, since compute-sanitizer would count
// them as errors.
#include <corbel/error.hpp>

#include <gtest/gtest.h>

#include "numeric/cuda/executor.hpp"
#include "numeric/cuda/on_card.hpp"

namespace corbel::test {
namespace {

TEST(CudaContext, AFailedAllocationGivesTheSizeAndLeavesNoErrorBehind) {
  cuda::Context context({});
  try {
    cuda::Buffer<char>(context).reserve(std::size_t{1} << 50);
    ADD_FAILURE() << "no card has so much";
  } catch (const MemoryError& error) {
    EXPECT_NE(std::string(error.what()).find("1.0 PiB"), std::string::npos) << error.what();
  }
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(CudaContext, TheCallersErrorIsNeitherTakenForOursNorCleared) {
  void* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, std::size_t{1} << 50), cudaErrorMemoryAllocation);
  cuda::Context context({});
  EXPECT_EQ(OnCard<int>(context, {1, 2}).download(), (std::vector{1, 2}));
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
}

}  // namespace
}  // namespace corbel::test
