#include "doctor/cuda/kernels.hpp"

#include "kernels/launch.cuh"

namespace corbel::doctor {
namespace {

/// No SM holds more than 2048 threads, so a grid of these fills each of them twice.
constexpr int census_threads = 256;
constexpr int census_blocks_per_sm = 16;

__global__ void report_code(int* architecture) {
#ifdef __CUDA_ARCH__
  constexpr int compiled_for = __CUDA_ARCH__ / 10;
#else
  constexpr int compiled_for = 90;  // what the emulator stands for
#endif
  if (architecture != nullptr) *architecture = compiled_for;
}

struct Census {
  int* reached;
  int sms;
  int steps;
};

CORBEL_DEVICE unsigned this_sm([[maybe_unused]] int sms) {
#ifdef __CUDA_ARCH__
  unsigned number = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(number));
  return number;
#else
  return blockIdx.x % sms;
#endif
}

/// A block computes for a while, so that later ones must go elsewhere, and then marks its SM. It
/// waits for nothing.
__global__ void census(Census arguments) {
  float x = static_cast<float>(threadIdx.x);
  float y = x + 1;
  for (int step = 0; step < arguments.steps; ++step) {
    x = 0.5F * x + 1;
    y = 0.25F * y + 1;
  }
  // The sum is never negative, but the compiler must compute it to know.
  if (threadIdx.x == 0 || x + y < 0) arguments.reached[this_sm(arguments.sms) % most_sms] = 1;
}

}  // namespace

cudaError_t launch_report_code(int* architecture) {
  return cuda::launch(report_code, {}, nullptr, architecture);
}

cudaError_t launch_census(int* reached, int sms, int steps) {
  const cuda::Grid grid{static_cast<unsigned>(sms * census_blocks_per_sm), census_threads};
  return cuda::launch(census, grid, nullptr, Census{reached, sms, steps});
}

}  // namespace corbel::doctor
