// Runs the solver's cases on a real GPU.
#include <cstdio>

#include "numeric/cuda/executor.hpp"
#include "solver/fixture.hpp"

corbel::test::Platform corbel::test::platform() { return {Device::gpu, false}; }

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&argc, argv);
  if (const corbel::cuda::GpuSearch search = corbel::cuda::find_gpu(); !search.gpu) {
    std::printf("Skipped: %s\n", search.reason.c_str());
    return skipped;
  }
  return RUN_ALL_TESTS();
}
