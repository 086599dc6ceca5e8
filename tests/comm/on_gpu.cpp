// Runs the tests if there is a GPU, and otherwise reports a skip.
#include <cstdio>

#include <gtest/gtest.h>

#include "comm/gpu.hpp"

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&argc, argv);
  if (corbel::comm::gpu::count() > 0) return RUN_ALL_TESTS();
  std::puts("Skipped: there is no GPU.");
  return skipped;
}
