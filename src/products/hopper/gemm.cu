// The Hopper kernel. A block has a producer thread, which feeds a ring of stages by tensor copies,
// and two consumer warpgroups, which multiply a tile of 128 rows by wgmma. The blocks of a cluster
// lie one below another, and each fetches a share of the right factor for all.
//
// Cluster c of G takes tiles c, c + G, c + 2 G, ..., so that one tile's loads overlap the last
// one's epilogue. That covers every tile for any G, and no cluster waits for another: the estimate
// of how many can run at once sets G, and so the speed, but never what is computed.
#include <algorithm>

#include "products/cuda/epilogue.cuh"
#include "products/hopper/pipeline.cuh"

namespace corbel::products::gpu {
namespace {

constexpr int threads = (group_warps + consumer_warps) * warp_size;
constexpr int tile_rows = left_slabs * slab_rows;
/// Of an SM's 65,536 registers, which start out as 168 for each thread.
constexpr int producer_registers = 40;
constexpr int consumer_registers = 232;

template <int Columns>
constexpr int shared_bytes =
    swizzle_bytes + Ring<Columns>::bytes + consumer_warps* patch_floats* int{sizeof(float)};

struct Arguments {
  TensorMap left_map;
  TensorMap right_map;
  Gemm gemm;
  Tiling tiling;  ///< whose tiles are a cluster's
  unsigned tiles;
  int cluster;
};

constexpr bool is_transposed(const MatmulInput& factor) { return factor.column_stride != 1; }

/// Calls `body(tile, stages)` for each of this block's tiles, which may lie below D's last row.
template <int Bytes, class Body>
CORBEL_DEVICE void for_each_tile(const Arguments& g, Body body) {
#pragma unroll 1
  for (unsigned index = blockIdx.x / g.cluster; index < g.tiles; index += gridDim.x / g.cluster) {
    Tile tile = g.tiling[index];
    tile.row += static_cast<Index>(blockIdx.x % g.cluster) * tile_rows;
    body(tile, static_cast<int>(pieces(tile.depth, line_bytes / Bytes)));
  }
}

template <int Columns, int Bytes>
CORBEL_DEVICE void produce(const Arguments& g, Ring<Columns> ring) {
  const int first_line = static_cast<int>(blockIdx.x % g.cluster) * (slab_rows / g.cluster);
  for_each_tile<Bytes>(g, [&](const Tile& tile, int stages) {
#pragma unroll 1
    for (int turn = 0; turn < stages; ++turn) {
      const Index depth = tile.first_depth + turn * (line_bytes / Bytes);
      const unsigned barrier = ring.begin_filling();
      const auto load = [&](const TensorMap& map, const MatmulInput& factor, int slab, Index row,
                            int line, int blocks) {
        const bool transposed = is_transposed(factor);
        load_box(map, ring.slab(slab) + line * line_bytes, barrier, transposed ? row : depth,
                 (transposed ? depth : row) + line, factor.batch_stride == 0 ? 0 : tile.batch,
                 blocks);
      };
#pragma unroll
      for (int k = 0; k < left_slabs; ++k) {
        load(g.left_map, g.gemm.left, k, tile.row + k * slab_rows, 0, 1);
      }
#pragma unroll
      for (int k = 0; k < Columns / slab_rows; ++k) {
        load(g.right_map, g.gemm.right, left_slabs + k, tile.column + k * slab_rows, first_line,
             g.cluster);
      }
      ring.advance();
    }
  });
}

/// Types and layouts are fields of the instruction. Each has a short loop of its own in one kernel,
/// which spares compiling the epilogue for each.
template <int Columns, int Bytes>
CORBEL_DEVICE void consume(const Arguments& g, Ring<Columns> ring, int warp, float* patch) {
  const MatmulInput& left = g.gemm.left;
  const MatmulInput& right = g.gemm.right;
  const int group = warp / group_warps;
  for_each_tile<Bytes>(g, [&](const Tile& tile, int stages) {
    float sums[Columns / 2] = {};
    if constexpr (Bytes == 1) {
      with_constants(
          left.type == Element::e4m3, right.type == Element::e4m3, [&]<class A, class B>(A, B) {
            sum_8_bits<Form<A::value ? Element::e4m3 : Element::e5m2,
                            B::value ? Element::e4m3 : Element::e5m2>>(sums, ring, group, stages);
          });
    } else {
      with_constants(is_transposed(left), is_transposed(right), [&]<class A, class B>(A, B) {
        if (left.type == Element::f16) {
          sum_16_bits<Form<Element::f16, Element::f16, A::value, B::value>>(sums, ring, group,
                                                                            stages);
        } else {
          sum_16_bits<Form<Element::bf16, Element::bf16, A::value, B::value>>(sums, ring, group,
                                                                              stages);
        }
      });
    }
    finish_fragments<1, Columns / 8>(g.gemm, sums, patch, tile.slot, tile.row + warp * patch_rows,
                                     tile.column);
  });
}

template <int Columns, int Bytes>
__global__ void __launch_bounds__(threads, 1) hopper_gemm(const __grid_constant__ Arguments g) {
  char* memory = shared_memory<char>();
  memory += (swizzle_bytes - shared_address(memory) % swizzle_bytes) % swizzle_bytes;
  const Ring<Columns> ring(shared_address(memory), g.cluster);
  if (thread_index() == 0) ring.initialize();
  // The shuffle shows the compiler that all lanes take one branch.
  const int warp = from_lane(warp_index(), 0) - group_warps;
  sync_cluster();
  // No block may leave while another can still arrive at its barriers.
  if (warp < 0) {
    keep_only_registers<producer_registers>();
    if (thread_index() == 0) produce<Columns, Bytes>(g, ring);
    __syncwarp();
    sync_cluster();
  } else {
    take_registers<consumer_registers>();
    consume<Columns, Bytes>(
        g, ring, warp,
        reinterpret_cast<float*>(memory + Ring<Columns>::bytes) + warp * patch_floats);
    sync_cluster();
  }
}

Boxes boxes_of(const MatmulInput& factor, Offset batch, int box_lines) {
  const MatmulInput lines = is_transposed(factor) ? factor.transposed() : factor;
  const int bytes = bytes_of(factor.type);
  const bool single = factor.batch_stride == 0;
  return {.data = factor.data,
          .element_bytes = bytes,
          .length = lines.columns,
          .lines = lines.rows,
          .batch = single ? 1 : batch,
          .pitch = lines.row_stride * bytes,
          .batch_pitch = (single ? lines.row_stride : factor.batch_stride) * bytes,
          .box_lines = box_lines};
}

template <int Columns>
cudaError_t launch_in_clusters(const Gemm& gemm, int splits, int cluster, cudaStream_t stream) {
  const Tiling tiling(gemm, tile_rows * cluster, Columns, splits);
  if (tiling.count() > INT_MAX) return cudaErrorInvalidConfiguration;
  ClusterLaunch<Arguments> launch(
      bytes_of(gemm.left.type) == 1 ? hopper_gemm<Columns, 1> : hopper_gemm<Columns, 2>, cluster,
      threads, shared_bytes<Columns>, stream);
  int resident = 0;
  cudaError_t status = launch.prepare(resident);
  if (status == cudaSuccess && resident < 1) status = cudaErrorInvalidConfiguration;
  Arguments g{{}, {}, gemm, tiling, static_cast<unsigned>(tiling.count()), cluster};
  if (status == cudaSuccess)
    status = encode(g.left_map, boxes_of(gemm.left, gemm.batch, slab_rows));
  if (status == cudaSuccess) {
    status = encode(g.right_map, boxes_of(gemm.right, gemm.batch, slab_rows / cluster));
  }
  if (status != cudaSuccess) return status;
  return launch.run(static_cast<int>(std::min<Offset>(tiling.count(), resident)), g);
}

}  // namespace

cudaError_t launch_hopper_gemm(const Gemm& gemm, MatmulConfiguration& configuration,
                               cudaStream_t stream) {
  const auto attempt = configuration.tile_columns == 256   ? launch_in_clusters<256>
                       : configuration.tile_columns == 128 ? launch_in_clusters<128>
                                                           : launch_in_clusters<64>;
  for (;; configuration.cluster /= 2) {
    const cudaError_t status = attempt(gemm, configuration.splits, configuration.cluster, stream);
    if (status == cudaSuccess || configuration.cluster == 1) return status;
    cudaGetLastError();
  }
}

}  // namespace corbel::products::gpu
