// The portable tensor-core kernel. One block computes one square tile, and waits for no other. Its
// four warps lie 2 by 2, and both factors stream through three stages of shared memory.
//
// A stage holds a factor as lines of 128 bytes, which run the way its memory does: a line for each
// row or, if the factor is *transposed*, a line for each depth of each 64 rows. The 16-byte chunks
// of line l are permuted by an exclusive or with l % 8, so that no access has a bank conflict.
#include "products/cuda/epilogue.cuh"
#include "products/cuda/warp_mma.cuh"

namespace corbel::products::gpu {
namespace {

constexpr int threads = 128;
constexpr int stages = 3;
constexpr int line_bytes = 128;
constexpr int chunk_bytes = copy_bytes_at_once;
/// The depth of one instruction, and the lines that one fragment, or one copy by the block, covers.
constexpr int step_bytes = 32;
constexpr int lines_at_once = 16;
constexpr int steps = line_bytes / step_bytes;

/// One thread's part in copying a factor's stages.
template <int Size, int Bytes>
class Feed {
 public:
  static constexpr int stage_depth = line_bytes / Bytes;

  CORBEL_DEVICE Feed(const MatmulInput& factor, const Tile& tile, Index first_row)
      : transposed_(Bytes == 2 && factor.column_stride != 1),
        rows_(static_cast<int>(min(factor.rows - first_row, Offset{Size}))),
        pitch_((transposed_ ? factor.column_stride : factor.row_stride) * Bytes),
        from_(
            static_cast<const char*>(address_of(factor, tile.batch, first_row, tile.first_depth)) +
            line() * pitch_ + chunk() * chunk_bytes) {}

  [[nodiscard]] CORBEL_DEVICE bool transposed() const { return transposed_; }

  /// Starts to copy the next stage, with zeros beyond the factor's rows and the remaining depth.
  CORBEL_DEVICE void fetch(char* stage, int remaining) {
    char* to = stage + line() * line_bytes + (chunk() ^ line() % 8) * chunk_bytes;
    const Offset half_jump = transposed_ ? line_bytes : 64 * pitch_;
    const auto source = [&](int s) {
      return from_ + s % 4 * lines_at_once * pitch_ + s / 4 * half_jump;
    };
    if (rows_ == Size && remaining >= stage_depth) {
#pragma unroll
      for (int s = 0; s < Size / lines_at_once; ++s) {
        start_copy(to + s * lines_at_once * line_bytes, source(s), true);
      }
    } else {
      const int depth = min(remaining, stage_depth);
#pragma unroll
      for (int s = 0; s < Size / lines_at_once; ++s) {
        const int l = line() + s * lines_at_once;
        const bool real = transposed_ ? l % 64 < depth : l < rows_;
        const int bytes =
            (transposed_ ? rows_ - s / 4 * 64 : depth) * Bytes - chunk() * chunk_bytes;
        start_partial_copy(to + s * lines_at_once * line_bytes, source(s),
                           real && bytes > 0 ? min(bytes, chunk_bytes) : 0);
      }
    }
    from_ += transposed_ ? stage_depth * pitch_ : line_bytes;
  }

 private:
  static CORBEL_DEVICE int line() { return thread_index() / 8; }
  static CORBEL_DEVICE int chunk() { return thread_index() % 8; }

  bool transposed_;
  int rows_;
  Offset pitch_;
  const char* from_;
};

/// Loads a warp's `Count` fragments of a factor, each of 16 rows by one step.
template <int Count, Element Type>
class Fragments {
 public:
  /// The instruction wants the four matrices of a left fragment down first, and those of two right
  /// fragments along the depth first.
  CORBEL_DEVICE Fragments(bool transposed, bool is_left, int first_row) {
    const int matrix = lane_index() / 8;
    const int r = lane_index() % 8;
    const int row = first_row + (is_left ? matrix % 2 : matrix / 2) * 8;
    const int half = is_left ? matrix / 2 : matrix % 2;
    const int line = (transposed ? row / 64 * 64 + half * 8 : row) + r;
    start_ = line * line_bytes + ((transposed ? row % 64 / 8 : half) ^ r) * chunk_bytes;
  }

  template <bool Transposed>
  CORBEL_DEVICE void load(unsigned (&words)[Count][4], const char* stage, int step) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const int along = Transposed ? i : step;
      const int down = Transposed ? step : i;
      load_matrices<Transposed>(
          words[i], stage + (start_ ^ along * step_bytes) + down * lines_at_once * line_bytes);
    }
    if constexpr (Type == Element::f32) {
#pragma unroll
      for (int k = 0; k < 4 * Count; ++k) words[k / 4][k % 4] = round_to_tf32(words[k / 4][k % 4]);
    }
  }

 private:
  int start_;
};

template <Element Type, int Size>
__global__ void __launch_bounds__(threads, 2)
    tensor_gemm(const __grid_constant__ TiledGemm product) {
  using FactorFeed = Feed<Size, bytes_of(Type)>;
  constexpr int count = Size / 2 / 16;
  constexpr int factor_bytes = Size * line_bytes;
  const Gemm& gemm = product.gemm;
  const Tile tile = product.tiling[blockIdx.x];
  const int row = warp_index() / 2 * (Size / 2);
  const int column = warp_index() % 2 * (Size / 2);
  FactorFeed left_feed(gemm.left, tile, tile.row);
  FactorFeed right_feed(gemm.right, tile, tile.column);
  const Fragments<count, Type> left(left_feed.transposed(), true, row);
  const Fragments<count, Type> right(right_feed.transposed(), false, column);
  const auto memory_of = [](int stage) { return shared_memory<char>() + stage * 2 * factor_bytes; };

  int unfetched = tile.depth;
  const auto fetch = [&](int stage) {
    if (unfetched > 0) {
      left_feed.fetch(memory_of(stage), unfetched);
      right_feed.fetch(memory_of(stage) + factor_bytes, unfetched);
    }
    unfetched -= FactorFeed::stage_depth;
    commit_copies();
  };
#pragma unroll 1
  for (int stage = 0; stage + 1 < stages; ++stage) fetch(stage);

  float sums[count * 2 * count * 4] = {};
  int stage = 0;
#pragma unroll 1
  for (int depth = 0; depth < tile.depth; depth += FactorFeed::stage_depth) {
    await_copies<stages - 2>();
    __syncthreads();
    fetch(stage == 0 ? stages - 1 : stage - 1);
    // A branch between steps would keep one's loads from overlapping the last one's products.
    with_constants(left_feed.transposed(), right_feed.transposed(), [&]<class A, class B>(A, B) {
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        unsigned a[count][4];
        unsigned b[count][4];
        left.template load<A::value>(a, memory_of(stage), step);
        right.template load<B::value>(b, memory_of(stage) + factor_bytes, step);
#pragma unroll
        for (int k = 0; k < count * 2 * count; ++k) {
          const int j = k % (2 * count);
          warp_mma<Type>(sums + 4 * k, a[k / (2 * count)], b[j / 2] + j % 2 * 2);
        }
      }
    });
    stage = stage + 1 == stages ? 0 : stage + 1;
  }
  __syncthreads();
  finish_fragments<count, 2 * count>(gemm, sums,
                                     shared_memory<float>() + warp_index() * patch_floats,
                                     tile.slot, tile.row + row, tile.column + column);
}

template <Element Type>
auto kernel_for(int tile_size) {
  return tile_size == 128 ? tensor_gemm<Type, 128> : tensor_gemm<Type, 64>;
}

}  // namespace

cudaError_t limit_to_code(int& capability) {
  bool is_turing = false;
  const cudaError_t status = runs_turing_code(kernel_for<Element::f16>(64), is_turing);
  if (is_turing) capability = 75;
  return status;
}

cudaError_t launch_tensor_gemm(const TiledGemm& product, int tile_size, cudaStream_t stream) {
  const Element type = product.gemm.left.type;
  const auto kernel = type == Element::f16    ? kernel_for<Element::f16>(tile_size)
                      : type == Element::bf16 ? kernel_for<Element::bf16>(tile_size)
                                              : kernel_for<Element::f32>(tile_size);
  return launch_blocks(kernel, product.tiling.count(), threads,
                       std::size_t{stages} * 2 * tile_size * line_bytes, stream, product);
}

}  // namespace corbel::products::gpu
