// The ring of stages between a block's producer and its consumers, and the products of one tile.
//
// A stage holds each factor as *slabs* of 64 rows: 64 lines of 128 bytes, a line for each row or,
// if the factor is transposed, for each depth. Its `full` barrier counts the bytes that arrive. Its
// `empty` barrier counts the consumer warps of all blocks that share the right factor, since each
// one's producer writes a part of that into all of them.
#pragma once

#ifdef __CUDACC__
#include "products/hopper/cluster.cuh"
#include "products/hopper/wgmma.cuh"
#else
#include <emulator/hopper.hpp>
#endif

namespace corbel::products::gpu {

inline constexpr int slab_rows = 64;
inline constexpr int slab_bytes = slab_rows * line_bytes;
inline constexpr int group_warps = 4;
inline constexpr int most_groups = 2;
/// One for each factor, as a single thread starts copies too slowly for small tiles.
inline constexpr int producer_warps = 2;
/// The period of the chunks' permutation, to which slabs are aligned.
inline constexpr int swizzle_bytes = 8 * line_bytes;

struct RingShape {
  static constexpr int barrier_bytes = 8;
  static constexpr int most_stages = 12;
  static constexpr int all_barrier_bytes = 3 * most_stages * barrier_bytes;

  int groups;   ///< of consumers, each of which multiplies one slab of the left factor
  int sharers;  ///< the blocks that have one right factor
  int stages = 0;
  int stage_units = 0;
};

/// One warp's place in the ring. What a turn needs is kept up to date and not derived, as small
/// tiles go only as fast as their loops.
class Ring {
 public:
  /// A matrix descriptor counts this many bytes.
  static constexpr int unit = 16;
  static constexpr int slab_units = slab_bytes / unit;

  CORBEL_DEVICE Ring(const RingShape& shape, unsigned start, unsigned barriers)
      : shape_(shape),
        start_(start),
        // In a cluster, the high bits of an address name the block.
        first_unit_((start & 0x3ffff) / unit),
        barriers_(barriers),
        tells_(lane_index() < shape.sharers),
        told_block_(tells_ && shape.sharers > 1 ? lane_index() : rank_in_cluster()) {}

  /// Every warp calls this before the block's first barrier, since each initialization takes long.
  CORBEL_DEVICE void initialize(int warp) const {
    if (!is_elected()) return;
    initialize_barrier(spare(warp), 1);
#pragma unroll 1
    for (int stage = warp; stage < shape_.stages; stage += warp_count()) {
      const unsigned full = barriers_ + stage * RingShape::barrier_bytes;
      initialize_barrier(full, producer_warps);
      initialize_barrier(full + to_empty, shape_.groups * group_warps * shape_.sharers);
    }
    publish_barriers();
  }

  /// The stage's address, and its slabs as descriptors count.
  [[nodiscard]] CORBEL_DEVICE unsigned address() const {
    return start_ + (unit_ - first_unit_) * unit;
  }
  [[nodiscard]] CORBEL_DEVICE unsigned left(int slab) const { return unit_ + slab * slab_units; }
  [[nodiscard]] CORBEL_DEVICE unsigned right(int slab) const { return left(shape_.groups + slab); }
  [[nodiscard]] CORBEL_DEVICE unsigned full() const { return full_; }

  /// A barrier for one arrival, which the ring does not use.
  [[nodiscard]] CORBEL_DEVICE unsigned spare(int warp) const {
    return barriers_ + 2 * to_empty + warp * RingShape::barrier_bytes;
  }

  /// In the first lap, the phase before a new barrier's first one counts as ended.
  CORBEL_DEVICE void await_free() const {
    await_phase(full_ + to_empty, parity_ ^ 1);
    __syncwarp();
  }

  CORBEL_DEVICE void await_filled() const {
    await_phase(full_, parity_);
    __syncwarp();
  }

  /// Tells every block that fills the stage that this warp has read it.
  CORBEL_DEVICE void release(bool now = true) const {
    arrive_in_block(full_ + to_empty, told_block_, now && tells_);
  }

  CORBEL_DEVICE void advance() {
    const bool wraps = --remaining_ == 0;
    remaining_ = wraps ? shape_.stages : remaining_;
    unit_ = wraps ? first_unit_ : unit_ + shape_.stage_units;
    full_ = wraps ? barriers_ : full_ + RingShape::barrier_bytes;
    parity_ ^= wraps ? 1 : 0;
  }

 private:
  static constexpr int to_empty = RingShape::most_stages * RingShape::barrier_bytes;

  RingShape shape_;
  unsigned start_;
  unsigned first_unit_;
  unsigned barriers_;
  bool tells_;  ///< whether this lane releases stages
  int told_block_;
  int remaining_ = shape_.stages;
  unsigned unit_ = first_unit_;
  unsigned full_ = barriers_;
  unsigned parity_ = 0;
};

template <Element Left, Element Right, bool LeftTransposed = false, bool RightTransposed = false>
struct Form {
  static constexpr Element left = Left;
  static constexpr Element right = Right;
  static constexpr bool left_transposed = LeftTransposed;
  static constexpr bool right_transposed = RightTransposed;
};

/// A stage is this many instructions deep.
inline constexpr int stage_steps = 4;

/// The matrix descriptor of one step of some slabs. Its fields count 16 bytes.
template <bool Transposed>
CORBEL_DEVICE std::uint64_t describe(unsigned slab, int step) {
  constexpr unsigned to_next_slab = Transposed ? slab_bytes / 16 : 1;  // or else unused
  constexpr std::uint64_t to_next_8_lines = swizzle_bytes / 16;
  constexpr std::uint64_t swizzle_of_128_bytes = 1;
  constexpr int step_bytes = (Transposed ? slab_bytes : line_bytes) / stage_steps;
  const unsigned first = slab + (to_next_slab << 16);
  return swizzle_of_128_bytes << 62 | to_next_8_lines << 32 | (first + step * step_bytes / 16);
}

/// Starts the products of two slabs' whole stage.
template <class Form, int Count>
CORBEL_DEVICE void start_stage(float (&sums)[Count], unsigned left, unsigned right, bool add) {
  begin_products();
#pragma unroll
  for (int step = 0; step < stage_steps; ++step) {
    wgmma<Form>(sums, describe<Form::left_transposed>(left, step),
                describe<Form::right_transposed>(right, step), add || step > 0);
  }
  commit_products();
}

/// A warpgroup's sums over `stages` stages of 16-bit numbers. One stage's products stay in flight
/// while it waits for the next.
template <class Form, int Count>
CORBEL_DEVICE void sum_16_bits(float (&sums)[Count], Ring& ring, int group, int stages) {
  Ring previous = ring;
  pin(sums);
#pragma unroll 1
  for (int turn = 0; turn < stages; ++turn) {
    ring.await_filled();
    start_stage<Form>(sums, ring.left(group), ring.right(0), true);
    await_products<1>();
    previous.release(turn > 0);
    previous = ring;
    ring.advance();
  }
  await_products<0>();
  pin(sums);
  previous.release();
}

/// The same for 8-bit numbers. Tensor cores sum those in too few bits, so each stage's products are
/// added to the sums apart, while the other warpgroup has the tensor cores.
template <class Form, int Count>
CORBEL_DEVICE void sum_8_bits(float (&sums)[Count], Ring& ring, int group, int stages) {
  constexpr int columns = 2 * Count;
  constexpr int width = columns < 256 ? columns : 128;  // as many as there are registers for
  float part[width / 2] = {};
  ring.await_filled();
#pragma unroll 1
  for (int turn = 0; turn < stages; ++turn) {
    const Ring present = ring;
#pragma unroll
    for (int first = 0; first < columns; first += width) {
      const bool is_last = first + width == columns;
      pin(part);
      start_stage<Form>(part, present.left(group), present.right(first / slab_rows), false);
      if (is_last) {
        // Under the products this wait is free. After them it costs 4% of the speed.
        ring.advance();
        if (turn + 1 < stages) ring.await_filled();
      }
      await_products<0>();
      pin(part);
      if (is_last) present.release();
#pragma unroll
      for (int k = 0; k < width / 2; ++k) sums[first / 2 + k] += part[k];
    }
  }
}

}  // namespace corbel::products::gpu
