// Gives each matrix kernel factors that it can read: the caller's own, or else packed copies.
#pragma once

#include "products/backend.hpp"
#include "products/cuda/launches.hpp"

namespace corbel::products::gpu {

/// Enqueues the product, after packing what it must in the two rooms. Returns the cluster that ran.
int enqueue_gemm(const Card& card, const Gemm& gemm, MatmulConfiguration configuration,
                 Workspace& left_room, Workspace& right_room, cudaStream_t stream);

}  // namespace corbel::products::gpu
