// The GPU's back end in a build without a CUDA toolkit: it says why there is none.
#include "products/backend.hpp"

#include "numeric/cuda/executor.hpp"

namespace corbel::products {

std::unique_ptr<Backend> make_gpu_backend(const ProductOptions& /*options*/) {
  throw DeviceError(cuda::find_gpu().reason);
}

}  // namespace corbel::products
