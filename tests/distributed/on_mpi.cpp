// Runs the distributed solver's cases on 4 processes of MPI: on CPUs, or with `gpu` on GPUs.
#include "comm/mpi_parts.hpp"
#include "distributed/ranks.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::test {
namespace {

Device device = Device::cpu;

}  // namespace

Platform platform() { return {device, false}; }

void on_ranks(int ranks, const std::function<void(const Communicator&)>& body) {
  on_mpi(ranks, body, {.device = device, .deal_gpus = true});
}

}  // namespace corbel::test

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  const bool wants_gpu = argc > 1 && std::string_view(argv[1]) == "gpu";
  if (wants_gpu) corbel::test::device = corbel::Device::gpu;
  const int result = wants_gpu && !corbel::cuda::find_gpu().gpu ? skipped : RUN_ALL_TESTS();
  MPI_Finalize();
  return result;
}
