// f32 and f64 products on the solver's tile kernel. One block computes one tile, and waits for no
// other. That kernel's tiles are column-major, so it is given the transpose of D's.
#include <algorithm>

#include "kernels/tile_product.cuh"
#include "products/cuda/epilogue.cuh"

namespace corbel::products::gpu {
namespace {

/// On sm_75 a tile of doubles lies in global memory. This many at a time bound the workspace.
constexpr Offset spilled_tiles = 256;

struct Arguments {
  TiledGemm product;
  unsigned first_tile;
  void* spill;
};

template <class T>
CORBEL_DEVICE const T* start_of(const MatmulInput& factor, Offset panel_stride, const Tile& tile,
                                Index row) {
  return static_cast<const T*>(factor.data) + row / panel_rows * panel_stride +
         place_of(factor, tile.batch, row % panel_rows, tile.first_depth);
}

template <class T>
__global__ void __launch_bounds__(tile_threads, 2) tile_gemm(const __grid_constant__ Arguments g) {
  using Shape = TileShape<T>;
  const TiledGemm& product = g.product;
  const Gemm& gemm = product.gemm;
  const Tile tile = product.tiling[g.first_tile + blockIdx.x];
  const auto rows = static_cast<int>(min(gemm.d.rows - tile.row, Offset{Shape::columns}));
  const auto columns = static_cast<int>(min(gemm.d.columns - tile.column, Offset{Shape::rows}));
  auto& memory = block_memory<TileMemory<T>>(g.spill);
  TileProduct<T> sums(memory, columns, rows, false);
  sums.template add<false>(
      {.left = start_of<T>(gemm.right, product.panel_stride, tile, tile.column),
       .right = start_of<T>(gemm.left, product.panel_stride, tile, tile.row),
       .stride = static_cast<int>(gemm.left.column_stride),
       .taper = 0,
       .signs = nullptr,
       .conjugate_right = false},
      tile.depth);
  sums.for_each([&](int j, int i, T sum) { memory.left[i * Shape::left_stride + j] = sum; });
  __syncthreads();

  constexpr int across = Shape::rows / patch_columns;
  const Epilogue<T> epilogue(gemm);
#pragma unroll 1
  for (int patch = warp_index(); patch / across * patch_rows < rows; patch += warp_count()) {
    const int i = patch / across * patch_rows;
    const int j = patch % across * patch_columns;
    if (j >= columns) continue;
    epilogue.finish_patch(memory.left + i * Shape::left_stride + j, Shape::left_stride, tile.slot,
                          tile.row + i, tile.column + j);
  }
}

template <class T>
cudaError_t launch_as(const TiledGemm& product, void* spill, cudaStream_t stream) {
  const Offset tiles = product.tiling.count();
  if (tiles > INT_MAX) return cudaErrorInvalidConfiguration;
  const Offset at_once = spill != nullptr ? spilled_tiles : tiles;
  cudaError_t status = cudaSuccess;
  for (Offset first = 0; first < tiles && status == cudaSuccess; first += at_once) {
    status = launch_blocks(tile_gemm<T>, std::min(at_once, tiles - first), tile_threads,
                           spill != nullptr ? 0 : sizeof(TileMemory<T>), stream,
                           {product, static_cast<unsigned>(first), spill});
  }
  return status;
}

}  // namespace

Offset tile_gemm_workspace(const TiledGemm& product, int shared_bytes_limit) {
  const Offset bytes = product.gemm.left.type == Element::f64 ? sizeof(TileMemory<double>)
                                                              : sizeof(TileMemory<float>);
  return bytes <= shared_bytes_limit ? 0 : bytes * std::min(product.tiling.count(), spilled_tiles);
}

cudaError_t launch_tile_gemm(const TiledGemm& product, void* spill, cudaStream_t stream) {
  return (product.gemm.left.type == Element::f64 ? launch_as<double>
                                                 : launch_as<float>)(product, spill, stream);
}

}  // namespace corbel::products::gpu
