// Hopper's clusters, barriers in shared memory, and tensor copies. Addresses are in shared memory,
// and mean the same place in each block of a cluster. tests/products emulates this file.
#pragma once

#include "products/hopper/driver.cuh"

namespace corbel::products::gpu {

CORBEL_DEVICE unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

CORBEL_DEVICE int rank_in_cluster() {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

/// True in one lane of a whole warp, and always the same one. The compiler then knows that a tensor
/// copy has a single set of operands, which makes it several times quicker to start.
CORBEL_DEVICE bool is_elected() {
  int elected;
  asm volatile("{\n .reg .pred p;\n elect.sync _|p, 0xffffffff;\n selp.b32 %0, 1, 0, p;\n}"
               : "=r"(elected));
  return elected != 0;
}

/// Waits until the stream's earlier kernels have ended, and then lets the next one start its
/// blocks, which wait here in turn. A thread may touch global memory only after this.
CORBEL_DEVICE void take_turn() {
  asm volatile("griddepcontrol.wait;\n griddepcontrol.launch_dependents;" ::: "memory");
}

/// Waits for every thread of the cluster, whose blocks the hardware runs together.
CORBEL_DEVICE void meet_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed;\n barrier.cluster.wait;" ::: "memory");
}

/// The same, once what this thread has sent to other blocks has reached them, which takes longer.
CORBEL_DEVICE void leave_cluster() {
  asm volatile("barrier.cluster.arrive.release;\n barrier.cluster.wait;" ::: "memory");
}

/// Starts to write four numbers to the cluster's block `rank`, whose barrier counts their bytes.
CORBEL_DEVICE void send_to_block(unsigned to, unsigned barrier, unsigned rank,
                                 const Run<float, 4>& run) {
  asm volatile(
      "{\n .reg .b32 to, barrier;\n"
      "mapa.shared::cluster.u32 to, %0, %2;\n"
      "mapa.shared::cluster.u32 barrier, %1, %2;\n"
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 "
      "[to], {%3, %4, %5, %6}, [barrier];\n}" ::"r"(to),
      "r"(barrier), "r"(rank), "f"(run.at[0]), "f"(run.at[1]), "f"(run.at[2]), "f"(run.at[3])
      : "memory");
}

CORBEL_DEVICE void initialize_barrier(unsigned barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

/// Makes the next `meet_cluster` show new barriers to the other blocks and to the copy engine.
CORBEL_DEVICE void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;\n fence.proxy.async.shared::cta;" ::
                   : "memory");
}

/// Arrives, and makes the phase wait for this many bytes of copies too.
CORBEL_DEVICE void arrive_expecting(unsigned barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

/// Arrives at the barrier of the cluster's block `rank`, if `really`. That takes no branch.
CORBEL_DEVICE void arrive_in_block(unsigned barrier, unsigned rank, bool really) {
  asm volatile(
      "{\n .reg .pred p;\n .reg .b32 remote;\n"
      "setp.ne.s32 p, %2, 0;\n"
      "mapa.shared::cluster.u32 remote, %0, %1;\n"
      "@p mbarrier.arrive.shared::cluster.b64 _, [remote];\n}" ::"r"(barrier),
      "r"(rank), "r"(really ? 1 : 0)
      : "memory");
}

/// Waits for the end of the phase with this parity. A wait that goes on for some 15 seconds beyond
/// its first polls traps, so that a fault becomes an error and never a hung card. The clock starts
/// late because it also runs while a card is given to another process.
CORBEL_DEVICE void await_phase(unsigned barrier, unsigned parity) {
  constexpr unsigned untimed_polls = 1U << 12;
  constexpr unsigned most_ticks = 4;  // of 2³² ns
  asm volatile(
      "{\n .reg .pred p;\n .reg .u32 polls, start, now;\n"
      "mov.u32 polls, 0;\n mov.u32 start, 0;\n"
      "POLL:\n"
      "mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n"
      "@p bra DONE;\n"
      "add.u32 polls, polls, 1;\n"
      "setp.lt.u32 p, polls, %2;\n"
      "@p bra POLL;\n"
      "mov.u32 now, %%globaltimer_hi;\n"
      "setp.eq.u32 p, polls, %2;\n"
      "selp.u32 start, now, start, p;\n"
      "sub.u32 now, now, start;\n"
      "setp.lt.u32 p, now, %3;\n"
      "@p bra POLL;\n"
      "trap;\n"
      "DONE:\n}" ::"r"(barrier),
      "r"(parity), "n"(untimed_polls), "n"(most_ticks)
      : "memory");
}

CORBEL_DEVICE void prefetch_map(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// Starts to copy the box whose first element is `x` of line `y` of matrix `z`. It goes to this
/// block alone, or to the first `blocks` of the cluster, and each one's barrier counts its bytes.
CORBEL_DEVICE void load_box(const TensorMap& map, unsigned to, unsigned barrier, int x, int y,
                            int z, int blocks) {
  if (blocks == 1) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%3, %4, %5}], [%2];" ::"r"(to),
        "l"(&map), "r"(barrier), "r"(x), "r"(y), "r"(z)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%3, %4, %5}], [%2], %6;" ::"r"(to),
        "l"(&map), "r"(barrier), "r"(x), "r"(y), "r"(z),
        "h"(static_cast<unsigned short>((1U << blocks) - 1))
        : "memory");
  }
}

/// Shows the copy engine what this thread has written to shared memory.
CORBEL_DEVICE void publish_box() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// Starts to copy a box out, as far as the matrix reaches, or to add it to what is there.
CORBEL_DEVICE void store_box(const TensorMap& map, unsigned from, int x, int y, int z, bool add) {
  if (add) {
    asm volatile(
        "cp.reduce.async.bulk.tensor.3d.global.shared::cta.add.bulk_group "
        "[%0, {%2, %3, %4}], [%1];" ::"l"(&map),
        "r"(from), "r"(x), "r"(y), "r"(z)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%2, %3, %4}], [%1];" ::"l"(
            &map),
        "r"(from), "r"(x), "r"(y), "r"(z)
        : "memory");
  }
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/// Waits until at most `Pending` of this thread's stores have yet to read their boxes.
template <int Pending>
CORBEL_DEVICE void await_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

}  // namespace corbel::products::gpu
