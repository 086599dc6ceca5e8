// What the CUDA backend of the tests offers beyond the contract's needs.
#pragma once

#include "numeric/backend.hpp"
#include "numeric/cuda/context.hpp"

namespace corbel::test::backend {

/// The one that `upload` and `download` use. Never destroyed: the CUDA runtime may be gone by then.
cuda::Context& context();

}  // namespace corbel::test::backend
