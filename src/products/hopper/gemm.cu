// Plans the Hopper kernel's shared memory, tensor maps and grid, and launches it.
#include <algorithm>

#include "products/hopper/kernel.cuh"

namespace corbel::products::gpu {
namespace {

constexpr int most_shared_bytes = 227 << 10;

struct Kernel {
  Kernel(int columns, int bytes) : number((columns / slab_rows - 1) * 2 + bytes - 1) {}

  [[nodiscard]] ClusterLaunch<HopperGemm> launch(const ClusterGrid& grid,
                                                 cudaStream_t stream) const {
    constexpr void (*entries[])(HopperGemm) = {
        hopper_gemm<64, 1>,  hopper_gemm<64, 2>,  hopper_gemm<128, 1>, hopper_gemm<128, 2>,
        hopper_gemm<192, 1>, hopper_gemm<192, 2>, hopper_gemm<256, 1>, hopper_gemm<256, 2>};
    return {entries[number], grid, stream};
  }

  cudaError_t prepare(HopperShare& share) const {
    if ((share.prepared_kernels >> number & 1) != 0) return cudaSuccess;
    const cudaError_t status = launch({}, nullptr).allow_shared(most_shared_bytes);
    if (status == cudaSuccess) share.prepared_kernels |= 1U << number;
    return status;
  }

  int number;
};

/// `count` matrices, whose rows are the lines.
Boxes boxes_of(const MatmulInput& a, Offset count, int box_lines) {
  const int bytes = bytes_of(a.type);
  const bool single = a.batch_stride == 0;
  return {.data = a.data,
          .element_bytes = bytes,
          .length = a.columns,
          .lines = a.rows,
          .batch = single ? 1 : count,
          .pitch = a.row_stride * bytes,
          .batch_pitch = (single ? a.row_stride : a.batch_stride) * bytes,
          .box_lines = box_lines};
}

/// For tiles of this many of the factor's rows.
cudaError_t encode_factor(FactorMaps& maps, const MatmulInput& factor, Offset batch, int rows,
                          int sharers) {
  if (is_transposed(factor))
    return encode(maps.whole, boxes_of(factor.transposed(), batch, slab_rows / sharers));
  const auto lines = static_cast<int>(std::min<Offset>(rows / sharers, factor.rows));
  const auto rest = static_cast<int>(factor.rows % lines);
  const cudaError_t status = encode(maps.whole, boxes_of(factor, batch, lines));
  return status == cudaSuccess && rest > 0 ? encode(maps.last, boxes_of(factor, batch, rest))
                                           : status;
}

/// Whether its rows are whole chunks of 16 bytes, in a type that tensor copies deliver.
bool is_in_chunks(const MatmulInput& a) {
  const auto fits = [&](Offset count) {
    return count * bytes_of(a.type) % factor_alignment == 0 &&
           count * bytes_of(a.type) < largest_pitch;
  };
  return bytes_of(a.type) > 1 && a.column_stride == 1 && fits(a.columns) && fits(a.row_stride) &&
         fits(a.batch_stride) && reinterpret_cast<std::uintptr_t>(a.data) % factor_alignment == 0;
}

Delivery delivery_of(const Gemm& gemm) {
  const bool has_c = gemm.c.data != nullptr;
  if (!is_in_chunks(gemm.d) || (has_c && !is_in_chunks(gemm.c)) || bytes_of(gemm.bias.type) == 1) {
    return Delivery::general;
  }
  if (gemm.bias.data != nullptr || gemm.activation != Activation::identity ||
      gemm.scale_d != nullptr) {
    return Delivery::activated;
  }
  if (!has_c) return Delivery::copied;
  const bool adds = gemm.c.data == gemm.d.data && gemm.beta == 1 && gemm.d.type == Element::f32;
  return adds ? Delivery::added : Delivery::activated;
}

/// Divides shared memory between the boxes of D and a ring for `turns` stages, and returns its
/// size.
int plan_memory(HopperGemm& g, int columns, Offset turns) {
  const int warps = g.ring.groups * group_warps;
  const bool fits_one_box = columns * bytes_of(g.gemm.d.type) == line_bytes;
  g.boxes = g.delivery == Delivery::copied && fits_one_box ? 1 : 2;
  static_assert(patch_floats * sizeof(float) <= 2 * box_bytes);
  const int beside_ring = swizzle_bytes + warps * g.boxes * box_bytes;
  const int stage_bytes = g.ring.groups * slab_bytes + columns * line_bytes;
  // A short ring leaves room for the next kernel's blocks to start.
  g.ring.stages = static_cast<int>(std::min<Offset>(
      {(most_shared_bytes - beside_ring) / stage_bytes, RingShape::most_stages, turns + 1}));
  g.ring.stage_units = stage_bytes / Ring::unit;
  g.ring_bytes = std::max(g.ring.stages * stage_bytes,
                          g.parts > 1 ? exchange_bytes(warps, g.parts, columns) : 0);
  return g.ring_bytes + beside_ring;
}

}  // namespace

bool has_room_for(int cluster, HopperShare& share, cudaStream_t stream) {
  if (const auto context = current_context(); context != share.context) share = {context};
  std::optional<int>& resident = share.resident[cluster];
  if (!resident) {
    // Any of the kernels stands for all, if a block takes a whole SM.
    const Kernel kernel(256, 2);
    const ClusterGrid grid{1, cluster, block_threads(most_groups, 256), most_shared_bytes};
    int count = 0;
    if (kernel.prepare(share) != cudaSuccess ||
        kernel.launch(grid, stream).count_resident(count) != cudaSuccess) {
      cudaGetLastError();
      return cluster == 1;
    }
    resident = count;
  }
  return cluster == 1 || *resident > 0;
}

cudaError_t launch_hopper_gemm(const Gemm& gemm, const MatmulConfiguration& configuration,
                               HopperShare& share, cudaStream_t stream) {
  const auto [kind, rows, columns, splits, cluster] = configuration;
  const int sharers = sharers_of(configuration);
  const int parts = cluster / sharers;
  const Tiling tiling(gemm, rows * sharers, columns, splits);
  if (tiling.count() > INT_MAX) return cudaErrorInvalidConfiguration;
  const auto tiles = static_cast<int>(tiling.count() / parts);
  const int resident = std::max(share.resident[cluster].value_or(1), 1);
  const int clusters = parts > 1 ? tiles : std::min(tiles, resident);
  const int bytes = bytes_of(gemm.left.type);
  const Offset stages = pieces(std::min(gemm.depth(), tiling.part_depth()) * bytes, line_bytes);
  const Delivery delivery = delivery_of(gemm);

  // Copies that add do not wait for C, which under a deep tile would push out the factors.
  const bool prefetches = delivery != Delivery::added || is_shallow(gemm, tiling);
  HopperGemm g{.tiling = tiling,
               .tiles = static_cast<unsigned>(tiles),
               .parts = parts,
               .ring = {.groups = rows / slab_rows, .sharers = sharers},
               .delivery = delivery,
               .prefetches = prefetches,
               .gemm = gemm};
  const ClusterGrid grid{clusters, cluster, block_threads(g.ring.groups, columns),
                         plan_memory(g, columns, stages * pieces(tiles, clusters))};
  const Kernel kernel(columns, bytes);
  cudaError_t status = kernel.prepare(share);
  if (status == cudaSuccess) status = encode_factor(g.left_maps, gemm.left, gemm.batch, rows, 1);
  if (status == cudaSuccess) {
    status = encode_factor(g.right_maps, gemm.right, gemm.batch, columns, sharers);
  }
  if (status == cudaSuccess && delivery != Delivery::general) {
    status = encode(g.result_map,
                    boxes_of(gemm.d, gemm.batch * stored_parts(configuration), patch_rows));
  }
  return status == cudaSuccess ? kernel.launch(grid, stream).run(g) : status;
}

}  // namespace corbel::products::gpu
