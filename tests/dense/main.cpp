// Runs the dense tests on the back end that the argument names. `gpu mpi` takes the launcher's
// ranks.
#include <cstdio>
#include <string_view>

#include "dense/harness.hpp"
#include "numeric/cuda/executor.hpp"

int main(int argc, char** argv) {
  using corbel::test::Target;
  constexpr int skipped = 77;
  testing::InitGoogleTest(&argc, argv);
  const std::string_view names[] = {"cpu", "late", "emulator", "gpu", "mpi"};
  const auto* name = std::find(std::begin(names), std::end(names), argc > 1 ? argv[1] : "cpu");
  if (name == std::end(names)) {
    std::printf("Name one of cpu, late, emulator, gpu and mpi.\n");
    return 2;
  }
  corbel::test::target = static_cast<Target>(name - names);
  if (corbel::test::target == Target::gpu) {
    if (const corbel::cuda::GpuSearch search = corbel::cuda::find_gpu(); !search.gpu) {
      std::printf("Skipped: %s.\n", search.reason.c_str());
      return skipped;
    }
  }
  if (argc > 1 && std::string_view(argv[argc - 1]) == "mpi")
    corbel::test::launched = corbel::Communicator::from_launcher();
  const int result = RUN_ALL_TESTS();
  corbel::test::launched.reset();
  return result;
}
