// The Hopper kernel. A block has two producer warps, which feed a ring of stages by tensor copies,
// and one or two consumer warpgroups, each of which multiplies 64 rows of a tile by wgmma.
//
// The blocks of a cluster either lie one below another, and each fetches a share of the right
// factor for all. Then cluster c of G takes tiles c, c + G, c + 2 G, ..., so that one tile's loads
// overlap the last one's epilogue. That covers every tile for any G: the estimate of how many
// clusters can run at once sets G, and so the speed, but never what is computed. Or they are the
// parts of one tile's depth, and there is a cluster for each tile. No cluster waits for another.
#pragma once

#include "products/hopper/results.cuh"

namespace corbel::products::gpu {

/// How D is written.
enum class Delivery {
  general,    ///< by the epilogue that all kernels share
  copied,     ///< by tensor copies, if it is alpha · sums
  activated,  ///< the same, after the bias, C, the activation and the scale
  added,      ///< by tensor copies that add alpha · sums to it
};

/// Zeros are slower to make than numbers are to load, so boxes end at a factor's last row where
/// they can. What a stage holds after that reaches only sums that are not stored.
struct FactorMaps {
  TensorMap whole{};  ///< whose box is as long as the factor, if that is shorter than one
  TensorMap last{};   ///< for the rows after the last whole box, unless the factor is transposed
};

struct HopperGemm {
  FactorMaps left_maps{};
  FactorMaps right_maps{};
  TensorMap result_map{};
  Tiling tiling;   ///< whose tiles are a cluster's
  unsigned tiles;  ///< not counting the parts inside a cluster
  int parts;       ///< that a cluster adds
  RingShape ring;
  int ring_bytes = 0;
  int boxes = 0;  ///< of shared memory for each consumer warp, after the ring
  Delivery delivery;
  bool prefetches;  ///< whether a tile starts by asking for its part of C
  Gemm gemm;
};

constexpr bool is_transposed(const MatmulInput& factor) { return factor.column_stride != 1; }

/// Only wide tiles need registers of the producer's, which takes a whole warpgroup to give.
constexpr bool moves_registers(int columns) { return columns > 128; }
/// Of an SM's 65,536 registers, which start out as 168 for each thread.
inline constexpr int producer_registers = 40;
inline constexpr int consumer_registers = 232;

constexpr int block_threads(int groups, int columns) {
  return (groups * group_warps + (moves_registers(columns) ? group_warps : producer_warps)) *
         warp_size;
}

/// Calls `body(tile, stages)` for each of this block's tiles, which may lie below D's last row.
template <int Bytes, class Body>
CORBEL_DEVICE void for_each_tile(const HopperGemm& g, Body body) {
  const int shift = __ffs(g.parts * g.ring.sharers) - 1;
  const int part = g.parts > 1 ? rank_in_cluster() : 0;
#pragma unroll 1
  for (unsigned index = blockIdx.x >> shift; index < g.tiles; index += gridDim.x >> shift) {
    Tile tile = g.tiling[part * g.tiles + index];
    if (g.parts > 1) {
      tile.slot = tile.batch;
    } else {
      tile.row += rank_in_cluster() * g.ring.groups * slab_rows;
    }
    body(tile, static_cast<int>(pieces(tile.depth, line_bytes / Bytes)));
  }
}

/// One warp loads one factor, or the block's share of it for all that share it. That is one box a
/// stage, or one a slab if the factor is transposed.
template <int Columns, int Bytes, bool IsRight>
CORBEL_DEVICE void produce(const HopperGemm& g, Ring ring) {
  constexpr int stage_depth = line_bytes / Bytes;
  constexpr int most_slabs = IsRight ? Columns / slab_rows : most_groups;
  const MatmulInput& factor = IsRight ? g.gemm.right : g.gemm.left;
  const FactorMaps& maps = IsRight ? g.right_maps : g.left_maps;
  const bool transposed = Bytes == 2 && is_transposed(factor);
  const int slabs = IsRight ? most_slabs : g.ring.groups;
  const int sharers = IsRight ? g.ring.sharers : 1;
  const int box_lines = (transposed ? 1 : slabs) * slab_rows >> (__ffs(sharers) - 1);
  const int line = sharers > 1 ? rank_in_cluster() * box_lines : 0;
  const int offset = (IsRight ? g.ring.groups * slab_bytes : 0) + line * line_bytes;
  bool has_turn = false;
  for_each_tile<Bytes>(g, [&](const Tile& tile, int stages) {
    const Index row = IsRight ? tile.column : tile.row;
    int x = transposed ? row : tile.first_depth;
    int y = (transposed ? tile.first_depth : row) + line;
    const int z = factor.batch_stride == 0 ? 0 : tile.batch;
    const int rows = max(0, min(static_cast<Index>(factor.rows) - row, slabs * slab_rows));
    const int boxes = transposed ? (rows + slab_rows - 1) / slab_rows : rows > line ? 1 : 0;
    const int bytes = transposed ? boxes * slab_bytes : rows * line_bytes;
    const TensorMap& map =
        transposed || factor.rows < box_lines || rows >= line + box_lines ? maps.whole : maps.last;
    if (!has_turn) take_turn();
    has_turn = true;
#pragma unroll 1
    for (int turn = 0; turn < stages; ++turn) {
      const unsigned to = ring.address() + offset;
      ring.await_free();
      if (is_elected()) {
        arrive_expecting(ring.full(), bytes);
        if (boxes > 0) load_box(map, to, ring.full(), x, y, z, sharers);
        if (boxes > 1) {
#pragma unroll
          for (int k = 1; k < most_slabs; ++k) {
            if (k < boxes)
              load_box(map, to + k * slab_bytes, ring.full(), x + k * slab_rows, y, z, sharers);
          }
        }
      }
      x += transposed ? 0 : stage_depth;
      y += transposed ? stage_depth : 0;
      ring.advance();
    }
  });
}

/// Types and layouts are fields of the instruction. Each has a short loop of its own in one kernel,
/// which spares compiling the epilogue for each.
template <int Bytes, int Count>
CORBEL_DEVICE void sum_tile(const Gemm& gemm, float (&sums)[Count], Ring& ring, int group,
                            int stages) {
  using enum Element;
  const Element left = gemm.left.type;
  if constexpr (Bytes == 1) {
    with_constants(left == e4m3, gemm.right.type == e4m3, [&]<class A, class B>(A, B) {
      sum_8_bits<Form<A::value ? e4m3 : e5m2, B::value ? e4m3 : e5m2>>(sums, ring, group, stages);
    });
  } else {
    with_constants(is_transposed(gemm.left), is_transposed(gemm.right),
                   [&]<class A, class B>(A, B) {
                     if (left == f16) {
                       sum_16_bits<Form<f16, f16, A::value, B::value>>(sums, ring, group, stages);
                     } else {
                       sum_16_bits<Form<bf16, bf16, A::value, B::value>>(sums, ring, group, stages);
                     }
                   });
  }
}

template <int Columns, int Bytes>
CORBEL_DEVICE void consume(const HopperGemm& g, Ring ring, int warp, char* memory) {
  const Gemm& gemm = g.gemm;
  char* room = memory + g.ring_bytes + warp * g.boxes * box_bytes;
  take_turn();
  const float alpha = Scales<float>(gemm).alpha;
  for_each_tile<Bytes>(g, [&](Tile corner, int stages) {
    corner.row += warp * patch_rows;
    if (g.prefetches) prefetch_addend<Columns>(gemm.c, corner);
    float sums[Columns / 2] = {};
    sum_tile<Bytes>(gemm, sums, ring, warp / group_warps, stages);
    const bool has_rows = corner.row < gemm.d.rows;
    if (g.parts > 1 && !add_in_cluster(sums, memory, ring.spare(warp), warp, g.parts, has_rows)) {
      return;
    }
    if (!has_rows) return;
    if (g.delivery == Delivery::general) {
      finish_fragments<1, Columns / 8>(gemm, sums, reinterpret_cast<float*>(room), corner.slot,
                                       corner.row, corner.column);
      return;
    }
    // Zeros get the signs that `finish_entry` gives them.
    const bool activated = g.delivery == Delivery::activated;
    const float factor = activated ? Scales<float>::read(gemm.scale_d) : alpha;
    const float zero = activated ? -0.0F : 0.0F;
    if (activated) activate(gemm, sums, alpha, room, corner);
    with_result_type(gemm.d.type, [&]<class Type>(Type) {
      store_by_boxes<Type::value>(g.result_map, sums, factor, zero, room, corner,
                                  Type::value == Element::f32 && g.delivery == Delivery::added);
    });
  });
  await_stores<0>();
}

template <int Columns, int Bytes>
__global__ void __launch_bounds__(block_threads(most_groups, Columns), Columns == 64 ? 2 : 1)
    hopper_gemm(const __grid_constant__ HopperGemm g) {
  const unsigned start = shared_address(shared_memory<char>());
  const unsigned gap = (swizzle_bytes - start % swizzle_bytes) % swizzle_bytes;
  char* memory = shared_memory<char>() + gap;
  const int consumers = g.ring.groups * group_warps;
  // The barriers take what the alignment leaves, at one end or the other.
  const unsigned end = start + gap + g.ring_bytes + consumers * g.boxes * box_bytes;
  const Ring ring(g.ring, start + gap, gap >= RingShape::all_barrier_bytes ? start : end);
  // The shuffle shows the compiler that all lanes take one branch.
  const int warp = from_lane(warp_index(), 0);
  if (warp == consumers && is_elected()) {
    prefetch_map(g.left_maps.whole);
    prefetch_map(g.right_maps.whole);
    if (g.delivery != Delivery::general) prefetch_map(g.result_map);
  }
  ring.initialize(warp);
  __syncthreads();
  // Blocks that share arrive at each other's barriers, so none may start early or leave early.
  const bool shares = g.ring.sharers > 1;
  if (shares) meet_cluster();
  if (warp >= consumers) {
    if constexpr (moves_registers(Columns)) keep_only_registers<producer_registers>();
    if (warp == consumers) produce<Columns, Bytes, false>(g, ring);
    if (warp == consumers + 1) produce<Columns, Bytes, true>(g, ring);
    __syncwarp();
    if (shares || g.parts > 1) meet_cluster();
  } else {
    if constexpr (moves_registers(Columns)) take_registers<consumer_registers>();
    consume<Columns, Bytes>(g, ring, warp, memory);
    if (shares) leave_cluster();
  }
}

}  // namespace corbel::products::gpu
