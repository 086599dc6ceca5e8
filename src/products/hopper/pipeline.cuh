// The ring of stages between a block's producer and its consumers, and the products of one tile.
//
// A stage holds each factor as *slabs* of 64 rows: 64 lines of 128 bytes, a line for each row or,
// if the factor is transposed, for each depth. Its `full` barrier counts the bytes that arrive. Its
// `empty` barrier counts the consumer warps of the whole cluster, since every block's producer
// writes a share of the right factor into all of them.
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
/// Each of two warpgroups multiplies one slab of the left factor.
inline constexpr int left_slabs = 2;
inline constexpr int group_warps = 4;
inline constexpr int consumer_warps = left_slabs * group_warps;
/// The period of the chunks' permutation, to which slabs are aligned.
inline constexpr int swizzle_bytes = 8 * line_bytes;

/// One thread's place in the ring.
template <int Columns>
class Ring {
 public:
  static constexpr int stage_bytes = (left_slabs + Columns / slab_rows) * slab_bytes;
  /// What fits beside the epilogue's patches.
  static constexpr int stages = (192 << 10) / stage_bytes;
  static constexpr int barrier_bytes = 8;
  static constexpr int bytes = stages * (stage_bytes + 2 * barrier_bytes);

  CORBEL_DEVICE Ring(unsigned start, int cluster) : start_(start), cluster_(cluster) {}

  /// One thread calls this, before the cluster's first barrier.
  CORBEL_DEVICE void initialize() const {
    for (int stage = 0; stage < stages; ++stage) {
      initialize_barrier(full(stage), 1);
      initialize_barrier(empty(stage), consumer_warps * cluster_);
    }
    publish_barriers();
  }

  [[nodiscard]] CORBEL_DEVICE int stage() const { return stage_; }
  [[nodiscard]] CORBEL_DEVICE unsigned slab(int k) const {
    return start_ + stage_ * stage_bytes + k * slab_bytes;
  }

  /// Waits for the stage to be free, and returns the barrier for its copies. In the first lap the
  /// phase before a new barrier's first one counts as ended.
  [[nodiscard]] CORBEL_DEVICE unsigned begin_filling() const {
    await_phase(empty(stage_), parity_ ^ 1);
    arrive_expecting(full(stage_), stage_bytes);
    return full(stage_);
  }

  CORBEL_DEVICE void await_filled() const {
    await_phase(full(stage_), parity_);
    __syncwarp();
  }

  /// Tells every block that this warp has read a stage.
  CORBEL_DEVICE void release(int stage) const {
    if (lane_index() < cluster_) arrive_in_block(empty(stage), lane_index());
    __syncwarp();
  }

  CORBEL_DEVICE void advance() {
    if (++stage_ < stages) return;
    stage_ = 0;
    parity_ ^= 1;
  }

 private:
  [[nodiscard]] CORBEL_DEVICE unsigned full(int stage) const {
    return start_ + stages * stage_bytes + stage * barrier_bytes;
  }
  [[nodiscard]] CORBEL_DEVICE unsigned empty(int stage) const { return full(stages + stage); }

  unsigned start_;
  int cluster_;
  int stage_ = 0;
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

/// The matrix descriptor of one step of the slabs at an address. Its fields count 16 bytes.
template <bool Transposed>
CORBEL_DEVICE std::uint64_t describe(unsigned slab, int step) {
  constexpr std::uint64_t to_next_slab = Transposed ? slab_bytes / 16 : 1;  // or else unused
  constexpr std::uint64_t to_next_8_lines = swizzle_bytes / 16;
  constexpr std::uint64_t swizzle_of_128_bytes = 1;
  constexpr int step_bytes = (Transposed ? slab_bytes : line_bytes) / stage_steps;
  // In a cluster, the high bits of an address name the block.
  const unsigned start = (slab & 0x3ffff) / 16 + step * step_bytes / 16;
  return swizzle_of_128_bytes << 62 | to_next_8_lines << 32 | to_next_slab << 16 | start;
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
template <class Form, int Columns>
CORBEL_DEVICE void sum_16_bits(float (&sums)[Columns / 2], Ring<Columns>& ring, int group,
                               int stages) {
  int previous = 0;
  pin(sums);
#pragma unroll 1
  for (int turn = 0; turn < stages; ++turn) {
    ring.await_filled();
    start_stage<Form>(sums, ring.slab(group), ring.slab(left_slabs), true);
    await_products<1>();
    if (turn > 0) ring.release(previous);
    previous = ring.stage();
    ring.advance();
  }
  await_products<0>();
  pin(sums);
  ring.release(previous);
}

/// The same for 8-bit numbers. Tensor cores sum those in too few bits, so each stage's products are
/// added to the sums apart, while the other warpgroup has the tensor cores.
template <class Form, int Columns>
CORBEL_DEVICE void sum_8_bits(float (&sums)[Columns / 2], Ring<Columns>& ring, int group,
                              int stages) {
  constexpr int width = Columns < 128 ? Columns : 128;  // as many as there are registers for
  float part[width / 2] = {};
#pragma unroll 1
  for (int turn = 0; turn < stages; ++turn) {
    ring.await_filled();
#pragma unroll
    for (int first = 0; first < Columns; first += width) {
      pin(part);
      start_stage<Form>(part, ring.slab(group), ring.slab(left_slabs + first / slab_rows), false);
      await_products<0>();
      pin(part);
      if (first + width == Columns) ring.release(ring.stage());
#pragma unroll
      for (int k = 0; k < width / 2; ++k) sums[first / 2 + k] += part[k];
    }
    ring.advance();
  }
}

}  // namespace corbel::products::gpu
