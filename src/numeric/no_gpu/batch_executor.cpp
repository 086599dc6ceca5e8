// A build without a CUDA toolkit finds no GPU, and so has none for a batch.
#include "numeric/batch_executor.hpp"

#include <corbel/error.hpp>

#include "numeric/cuda/executor.hpp"

namespace corbel::cuda {

std::unique_ptr<BatchExecutor> make_batch_executor(std::vector<Seat> /*seats*/,
                                                   const BatchRules& /*rules*/,
                                                   std::span<const double> /*shift*/,
                                                   const ExecutorSettings& /*settings*/) {
  throw DeviceError(find_gpu().reason);
}

}  // namespace corbel::cuda
