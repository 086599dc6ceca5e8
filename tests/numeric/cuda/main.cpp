// Runs the tests if there is a GPU, and otherwise says why not and reports a skip.
#include <cstdio>

#include <gtest/gtest.h>

#include "numeric/cuda/executor.hpp"

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&argc, argv);
  const corbel::cuda::GpuSearch search = corbel::cuda::find_gpu();
  if (!search.gpu && !GTEST_FLAG_GET(list_tests)) {
    std::printf("Skipped: %s.\n", search.reason.c_str());
    return skipped;
  }
  return RUN_ALL_TESTS();
}
