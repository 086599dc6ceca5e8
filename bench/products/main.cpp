// corbel_products_bench: Corbel's products against NVIDIA's libraries, in the same run.
#include <cstdio>
#include <cstdlib>

#include <cuda_runtime.h>

#include "support.hpp"

int main(int argc, char** argv) try {
  using namespace corbel::bench;
  const std::string what = argc > 1 ? argv[1] : "";
  const std::vector<std::string> rest(argv + std::min(argc, 2), argv + argc);
  std::function<void()> run;
  if (what == "matmul") run = [&] { compare_matmul(rest); };
  if (what == "gemv" && rest.empty()) run = compare_gemv;
  if (what == "spmv") run = [&] { compare_spmv(rest); };
  if (what == "solve" && rest.size() <= 1) {
    run = [&] { compare_solve(rest.empty() ? 32768 : std::atoi(rest[0].c_str())); };
  }
  if (!run) {
    std::fprintf(stderr,
                 "Usage: %s matmul [--all] [--portable] [--update] [MxNxK]...\n"
                 "       | gemv | spmv [FILE|FOLDER]... | solve [N]\n",
                 argv[0]);
    return 2;
  }
  cudaDeviceProp card{};
  if (const cudaError_t status = cudaGetDeviceProperties(&card, 0); status != cudaSuccess) {
    std::fprintf(stderr, "This benchmark needs a GPU: %s.\n", cudaGetErrorString(status));
    return 3;
  }
  std::printf("On the %s:\n\n", card.name);
  run();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
