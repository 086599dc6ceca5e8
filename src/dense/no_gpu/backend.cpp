// Stands in for the GPU back end in a build without CUDA.
#include "dense/backend.hpp"

namespace corbel::cyclic {

std::unique_ptr<Backend> make_gpu_backend() {
  throw DeviceError("Corbel was built without CUDA; use Device::cpu, or build it with a toolkit");
}

}  // namespace corbel::cyclic
