// The emulated clusters, barriers, tensor copies and warpgroup products of Hopper.
#include <algorithm>
#include <vector>

#include <emulator/hopper.hpp>

namespace corbel::products::gpu {
namespace {

using emulator::fail;

/// Shared memory starts here, so that kernels have to align it. Higher bits name the block.
constexpr unsigned first_address = 16;
constexpr unsigned rank_shift = 24;

struct Barrier {
  std::uint64_t parity : 1;
  std::uint64_t arrivals : 15;
  std::uint64_t pending : 16;
  std::int64_t bytes : 32;
};

struct Queued {
  EmulatedProduct product;
  int group;
};

struct Store {
  Boxes map;
  unsigned from;
  int x;
  int y;
  int z;
  bool add;
};

struct Warp {
  std::vector<Store> stores;  ///< of its first lane
  std::vector<Queued> queues[warp_size];
  int groups[warp_size] = {};
};

struct Block {
  char* memory = nullptr;
  /// Barriers of the cluster. After the second a block may be gone.
  int reached = 0;
  int passed = 0;
  std::vector<Warp> warps;
};

thread_local std::vector<Block> grid;
thread_local unsigned cluster_size = 1;

unsigned own_rank() { return blockIdx.x % cluster_size; }
Block& block_of(unsigned rank) { return grid[blockIdx.x - own_rank() + rank]; }

char* place(unsigned address, unsigned rank) {
  if (rank != own_rank() &&
      (rank >= cluster_size || block_of(rank).reached < 1 || block_of(rank).passed > 1)) {
    fail("an access to a block that is not running");
  }
  return block_of(rank).memory + address % (1U << rank_shift) - first_address;
}

unsigned swizzled(unsigned address) { return address ^ (address >> 3 & 0x70); }

void count(unsigned address, unsigned rank, int arrivals, int bytes) {
  auto& barrier = *reinterpret_cast<Barrier*>(place(address, rank));
  if (arrivals > barrier.pending) fail("one arrival too many in a phase");
  barrier.pending -= arrivals;
  barrier.bytes += bytes;
  if (barrier.pending == 0 && barrier.bytes == 0) {
    barrier.parity ^= 1;
    barrier.pending = barrier.arrivals;
  }
  emulator::note_progress();
}

/// Reads one row of a factor by its descriptor, in the canonical layouts of the 128-byte swizzle.
void read_row(const EmulatedProduct::Factor& factor, int row, float* values) {
  const auto field = [&](int shift) { return unsigned(factor.descriptor >> shift & 0x3fff) * 16; };
  if (factor.descriptor >> 62 != 1 || (factor.descriptor & 0x3fffc000c000c000) != 0) {
    fail("a descriptor with other bits than those of a 128-byte swizzle");
  }
  const int bytes = bytes_of(factor.type);
  const char* memory = place(first_address, own_rank());
  for (int k = 0; k < 32 / bytes; ++k) {
    const unsigned offset = factor.transposed ? row % 64 * bytes + row / 64 * field(16) +
                                                    k % 8 * 128 + k / 8 * field(32)
                                              : row % 8 * 128 + row / 8 * field(32) + k * bytes;
    values[k] =
        load_element<float>(memory + swizzled(field(0) + offset) - first_address, factor.type, 0);
  }
}

/// One lane computes for its whole warp, which reads each row only once.
void multiply(Warp& warp, std::size_t index) {
  const EmulatedProduct& product = warp.queues[0][index].product;
  const int depth = 32 / bytes_of(product.left.type);
  float left[16][32];
  for (int i = 0; i < 16; ++i) read_row(product.left, warp_index() % 4 * 16 + i, left[i]);
  for (int j = 0; j < 2 * product.count; ++j) {
    float right[32];
    read_row(product.right, j, right);
    for (int i = 0; i < 16; ++i) {
      float& sum =
          warp.queues[i % 8 * 4 + j % 8 / 2][index].product.sums[j / 8 * 4 + i / 8 * 2 + j % 2];
      float terms = 0;
      for (int k = 0; k < depth; ++k) terms += left[i][k] * right[k];
      sum = product.add ? sum + terms : terms;
    }
  }
}

Warp& own_warp() { return grid[blockIdx.x].warps[warp_index()]; }

void write(const Store& store) {
  const auto& [map, from, x, y, z, add] = store;
  const int bytes = map.element_bytes;
  for (int offset = 0; offset < map.box_lines * line_bytes; offset += bytes) {
    const Offset line = Offset{y} + offset / line_bytes;
    const Offset element = Offset{x} + offset % line_bytes / bytes;
    if (line >= map.lines || element >= map.length || z >= map.batch) continue;
    const char* value = place(swizzled(from + offset), own_rank());
    char* to = static_cast<char*>(const_cast<void*>(map.data)) + z * map.batch_pitch +
               line * map.pitch + element * bytes;
    if (add) {
      *reinterpret_cast<float*>(to) += *reinterpret_cast<const float*>(value);
    } else {
      std::memcpy(to, value, bytes);
    }
  }
}

}  // namespace

unsigned long long current_context() {
  int multiprocessors = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  return multiprocessors;
}

cudaError_t encode(TensorMap& map, const Boxes& boxes) {
  map = boxes;
  const bool aligned =
      (reinterpret_cast<std::intptr_t>(boxes.data) | boxes.pitch | boxes.batch_pitch) % 16 == 0;
  return aligned && std::min({boxes.length, boxes.lines, boxes.batch, boxes.pitch,
                              boxes.batch_pitch}) > 0
             ? cudaSuccess
             : cudaErrorInvalidValue;
}

void begin_emulated_launch(int clusters, int cluster) {
  grid.assign(Offset{clusters} * cluster, {});
  cluster_size = cluster;
}

unsigned shared_address(const void* pointer) {
  Block& block = grid[blockIdx.x];
  block.memory = shared_memory<char>();
  block.warps.resize(warp_count());
  return own_rank() << rank_shift |
         (static_cast<const char*>(pointer) - block.memory + first_address);
}

int rank_in_cluster() { return static_cast<int>(own_rank()); }

void send_to_block(unsigned to, unsigned barrier, unsigned rank, const Run<float, 4>& run) {
  store_run(reinterpret_cast<float*>(place(to, rank)), run);
  count(barrier, rank, 0, -int{sizeof run});
}

void meet_cluster() {
  __syncthreads();
  if (threadIdx.x == 0) {
    const int turn = grid[blockIdx.x].passed + 1;
    grid[blockIdx.x].reached = turn;
    emulator::note_progress();
    for (unsigned rank = 0; rank < cluster_size; ++rank) {
      while (block_of(rank).reached < turn) emulator::yield();
    }
    grid[blockIdx.x].passed = turn;
  }
  __syncthreads();
}

void initialize_barrier(unsigned barrier, int arrivals) {
  const auto all = static_cast<std::uint64_t>(arrivals);
  *reinterpret_cast<Barrier*>(place(barrier, own_rank())) = {0, all, all, 0};
}

void arrive_expecting(unsigned barrier, int bytes) { count(barrier, own_rank(), 1, bytes); }

void arrive_in_block(unsigned barrier, unsigned rank, bool really) {
  if (really) count(barrier, rank, 1, 0);
}

void await_phase(unsigned barrier, unsigned parity) {
  while (reinterpret_cast<Barrier*>(place(barrier, own_rank()))->parity == parity)
    emulator::yield();
}

void load_box(const TensorMap& map, unsigned to, unsigned barrier, int x, int y, int z,
              int blocks) {
  const Offset first_byte = Offset{x} * map.element_bytes;
  if (to % 1024 != 0 || first_byte % 16 != 0) fail("a misaligned box");
  for (int k = 0; k < blocks; ++k) {
    const unsigned rank = blocks == 1 ? own_rank() : k;
    for (int offset = 0; offset < map.box_lines * line_bytes; offset += 16) {
      const Offset line = Offset{y} + offset / line_bytes;
      const Offset byte = first_byte + offset % line_bytes;
      const Offset real =
          line < map.lines && z < map.batch ? map.length * map.element_bytes - byte : 0;
      char* chunk = place(swizzled(to + offset), rank);
      std::memset(chunk, 0, 16);
      if (real <= 0) continue;
      std::memcpy(
          chunk, static_cast<const char*>(map.data) + z * map.batch_pitch + line * map.pitch + byte,
          std::min<Offset>(real, 16));
    }
    count(barrier, rank, 0, -map.box_lines * line_bytes);
  }
}

void store_box(const TensorMap& map, unsigned from, int x, int y, int z, bool add) {
  if (from % 1024 != 0 || lane_index() != 0) fail("a misaligned box, or another lane's");
  own_warp().stores.push_back({map, from, x, y, z, add});
}

void finish_stores(int pending) {
  std::vector<Store>& stores = own_warp().stores;
  for (; lane_index() == 0 && std::ssize(stores) > pending; stores.erase(stores.begin())) {
    write(stores.front());
  }
}

void start_product(const EmulatedProduct& product) {
  own_warp().queues[lane_index()].push_back({product, own_warp().groups[lane_index()]});
}

void commit_products() { ++own_warp().groups[lane_index()]; }

void finish_products(int pending) {
  __syncwarp();
  if (lane_index() == 0) {
    Warp& warp = own_warp();
    std::size_t due = 0;
    while (due < warp.queues[0].size() && warp.queues[0][due].group < warp.groups[0] - pending) {
      multiply(warp, due++);
    }
    for (auto& queue : warp.queues) queue.erase(queue.begin(), queue.begin() + due);
  }
  __syncwarp();
}

}  // namespace corbel::products::gpu
