// How much GPU memory a factorization takes, known without a GPU.
#pragma once

#include "symbolic/structure.hpp"

namespace corbel {

/// The peak bytes of the factors, their workspace and their schedule, if no pivot is delayed.
Offset predict_gpu_factor_bytes(const Structure& structure, int scalar_bytes);

/// The least device memory in which hybrid factors work.
Offset smallest_hybrid_bytes(const Structure& structure, int scalar_bytes);

struct HybridBytes {
  Offset device = 0;  ///< the peak
  Offset host = 0;    ///< factors and update blocks
};

/// What hybrid factors hold if they may take `device_bytes`, which is at least the smallest.
HybridBytes predict_hybrid_bytes(const Structure& structure, int scalar_bytes, Offset device_bytes);

/// How many vectors of `vector_bytes` are swept at a time beside hybrid factors, if the two may
/// take `device_bytes` together. The factors get the rest.
int hybrid_sweep_vectors(Offset vector_bytes, Offset device_bytes);

/// The least `device_bytes` from which on that rest is always `factor_bytes` or more.
Offset with_sweep_vectors(Offset vector_bytes, Offset factor_bytes);

}  // namespace corbel
