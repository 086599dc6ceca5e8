// Gives each matrix kernel factors that it can read: the caller's own, or else packed copies.
#pragma once

#include "products/backend.hpp"
#include "products/cuda/launches.hpp"

namespace corbel::products::gpu {

struct GemmRooms {
  Workspace left;
  Workspace right;
  Workspace tiles;
  HopperShare share{};
};

/// Enqueues the product, after packing what it must. As Backend::gemm.
bool enqueue_gemm(const Card& card, const Gemm& gemm, const MatmulConfiguration& configuration,
                  GemmRooms& rooms, cudaStream_t stream);

}  // namespace corbel::products::gpu
