// The instructions of products/hopper/{driver,cluster,wgmma}.cuh, as the PTX manual describes them.
// Loads land at once, and products and stores read at the last moment, which is the worst case for
// memory that is reused too early. A cluster's blocks must fit among the emulator's resident ones.
#pragma once

#include "products/cuda/device.cuh"
#include "products/hopper/boxes.hpp"

namespace corbel::products::gpu {

using TensorMap = Boxes;
cudaError_t encode(TensorMap& map, const Boxes& boxes);

/// Each emulated card is a context of its own.
unsigned long long current_context();
void begin_emulated_launch(int clusters, int cluster);

template <class Arguments>
class ClusterLaunch {
 public:
  ClusterLaunch(void (*kernel)(Arguments), const ClusterGrid& grid, cudaStream_t stream)
      : kernel_(kernel), grid_(grid), stream_(stream) {}

  [[nodiscard]] cudaError_t allow_shared(int bytes) const {
    return cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  }

  cudaError_t count_resident(int& clusters) const {
    const cudaError_t status = cudaDeviceGetAttribute(&clusters, cudaDevAttrMultiProcessorCount, 0);
    clusters /= grid_.cluster;
    return status;
  }

  [[nodiscard]] cudaError_t run(const Arguments& arguments) const {
    begin_emulated_launch(grid_.clusters, grid_.cluster);
    return launch_blocks(kernel_, Offset{grid_.clusters} * grid_.cluster, grid_.threads,
                         grid_.shared_bytes, stream_, arguments);
  }

 private:
  void (*kernel_)(Arguments);
  ClusterGrid grid_;
  cudaStream_t stream_;
};

unsigned shared_address(const void* pointer);
int rank_in_cluster();
inline bool is_elected() { return lane_index() == 0; }
inline void take_turn() {}
void meet_cluster();
inline void leave_cluster() { meet_cluster(); }
void send_to_block(unsigned to, unsigned barrier, unsigned rank, const Run<float, 4>& run);
void initialize_barrier(unsigned barrier, int arrivals);
inline void publish_barriers() {}
void arrive_expecting(unsigned barrier, int bytes);
void arrive_in_block(unsigned barrier, unsigned rank, bool really);
void await_phase(unsigned barrier, unsigned parity);
void load_box(const TensorMap& map, unsigned to, unsigned barrier, int x, int y, int z, int blocks);
inline void prefetch_map(const TensorMap& /*map*/) {}
inline void publish_box() {}
void store_box(const TensorMap& map, unsigned from, int x, int y, int z, bool add);
void finish_stores(int pending);

template <int Pending>
void await_stores() {
  finish_stores(Pending);
}

template <Element Type>
unsigned to_pair(float x, float y) {
  return Type == Element::f16 ? to_f16(x) | to_f16(y) << 16 : to_bf16(x) | to_bf16(y) << 16;
}

template <int Registers>
void keep_only_registers() {}
template <int Registers>
void take_registers() {}
template <int Count>
void pin(float (&/*sums*/)[Count]) {}

struct EmulatedProduct {
  struct Factor {
    Element type;
    bool transposed;
    std::uint64_t descriptor;
  };

  float* sums;
  int count;
  bool add;
  Factor left;
  Factor right;
};

inline void begin_products() {}
void start_product(const EmulatedProduct& product);
void commit_products();
void finish_products(int pending);

template <int Pending>
void await_products() {
  finish_products(Pending);
}

template <class Form, int Count>
void wgmma(float (&sums)[Count], std::uint64_t left, std::uint64_t right, bool add) {
  start_product({sums,
                 Count,
                 add,
                 {Form::left, Form::left_transposed, left},
                 {Form::right, Form::right_transposed, right}});
}

}  // namespace corbel::products::gpu
