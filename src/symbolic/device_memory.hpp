// How much GPU memory a factorization takes, known without a GPU.
#pragma once

#include "symbolic/structure.hpp"

namespace corbel {

/// The peak bytes of the factors, their workspace and their schedule, if no pivot is delayed.
Offset predict_gpu_factor_bytes(const Structure& structure, int scalar_bytes);

}  // namespace corbel
