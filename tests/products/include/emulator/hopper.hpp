// The instructions of products/hopper/cluster.cuh and wgmma.cuh, as the PTX manual describes them.
// Copies land at once and products read at the last moment, which is the worst case for a stage
// that is released too early. A cluster's blocks must fit among the emulator's resident ones.
#pragma once

#include "products/cuda/device.cuh"
#include "products/hopper/boxes.hpp"

namespace corbel::products::gpu {

using TensorMap = Boxes;
cudaError_t encode(TensorMap& map, const Boxes& boxes);

void begin_emulated_launch(int clusters, int cluster);

template <class Arguments>
class ClusterLaunch {
 public:
  ClusterLaunch(void (*kernel)(Arguments), int cluster, int threads, int shared_bytes,
                cudaStream_t stream)
      : kernel_(kernel),
        cluster_(cluster),
        threads_(threads),
        bytes_(shared_bytes),
        stream_(stream) {}

  cudaError_t prepare(int& resident) const {
    const cudaError_t status = cudaDeviceGetAttribute(&resident, cudaDevAttrMultiProcessorCount, 0);
    resident /= cluster_;
    return status;
  }

  cudaError_t run(int clusters, const Arguments& arguments) const {
    begin_emulated_launch(clusters, cluster_);
    return launch_blocks(kernel_, clusters * cluster_, threads_, bytes_, stream_, arguments);
  }

 private:
  void (*kernel_)(Arguments);
  int cluster_;
  int threads_;
  int bytes_;
  cudaStream_t stream_;
};

unsigned shared_address(const void* pointer);
void sync_cluster();
void initialize_barrier(unsigned barrier, int arrivals);
inline void publish_barriers() {}
void arrive_expecting(unsigned barrier, int bytes);
void arrive_in_block(unsigned barrier, unsigned rank);
void await_phase(unsigned barrier, unsigned parity);
void load_box(const TensorMap& map, unsigned to, unsigned barrier, int x, int y, int z, int blocks);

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
