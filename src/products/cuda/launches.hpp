// Enqueues each kernel of the products. Every grid covers its output by the output's shape alone.
#pragma once

#include <array>
#include <optional>

#include <cuda_runtime.h>

#include "kernels/spmv_layout.hpp"
#include "products/tasks.hpp"

namespace corbel::products::gpu {

/// Kernels read their factors this many aligned bytes at a time.
inline constexpr int factor_alignment = 16;
/// A tensor map's strides have 40 bits.
inline constexpr Offset largest_pitch = Offset{1} << 39;

/// A product whose factors are aligned, and have a type and layout that its kernel takes.
struct TiledGemm {
  Gemm gemm;
  Tiling tiling;
  /// For the tile kernel: the elements from each `panel_rows` rows of a factor to the next.
  Offset panel_stride = 0;
};
inline constexpr int panel_rows = 128;

/// Lowers the current card's capability to Turing's if the build has no later code for it, since
/// that code lacks bf16 and TF32.
cudaError_t limit_to_code(int& capability);

/// f16 or bf16 in either layout, or f32 as TF32 with no gaps along the depth. Tiles are square.
cudaError_t launch_tensor_gemm(const TiledGemm& product, int tile_size, cudaStream_t stream);
/// f32 or f64. The factors have one column stride, and columns of whole runs of 16 bytes.
/// `spill` has `tile_gemm_workspace` bytes, and is null if those are none.
cudaError_t launch_tile_gemm(const TiledGemm& product, void* spill, cudaStream_t stream);
Offset tile_gemm_workspace(const TiledGemm& product, int shared_bytes_limit);

/// What one stream's launches have learnt of their context, since asking takes as long as a launch.
struct HopperShare {
  unsigned long long context = 0;
  unsigned prepared_kernels = 0;  ///< a bit for each
  /// By size of cluster: an estimate of how many can run at once.
  std::array<std::optional<int>, largest_hopper_cluster + 1> resident{};
};
/// False if such clusters cannot start on the stream's share of the card.
bool has_room_for(int cluster, HopperShare& share, cudaStream_t stream);
/// f16 or bf16 in either layout, or 8-bit factors with no gaps along the depth, on sm_90.
/// `has_room_for` comes first.
cudaError_t launch_hopper_gemm(const Gemm& gemm, const MatmulConfiguration& configuration,
                               HopperShare& share, cudaStream_t stream);

/// Which factor of an Arithmetic::split_f16 product a packing makes.
enum class Split { whole, left, right };

/// Copies matrices into another type and layout, in which entry (i, j) is at
/// i / panel_rows · panel_stride + i % panel_rows · row_stride + j · column_stride.
struct Packing {
  MatmulInput from;
  MatmulOutput to;
  Offset panel_stride;
  Offset batch = 1;
  Split split = Split::whole;  ///< a split factor has three times the columns
  const double* row_scales = nullptr;
  const double* column_scales = nullptr;
};
cudaError_t launch_pack(const Packing& packing, cudaStream_t stream);
cudaError_t launch_add_parts(const Gemm& gemm, const MatmulInput& sums, int parts,
                             cudaStream_t stream);
cudaError_t launch_weigh(const Weighing& weighing, cudaStream_t stream);

/// The bytes of workspace that `launch_gemv` needs.
Offset gemv_workspace(const StridedView<const void>& a, ScalarType type);
cudaError_t launch_gemv(const StridedView<const void>& a, const VectorTask& task, void* workspace,
                        cudaStream_t stream);

/// The columns of X that one thread, and one launch, of SpMM takes.
inline constexpr int spmm_width = 4;
inline constexpr int spmm_groups = 8;

struct SparseWorkspace {
  double* sums;        ///< for each split segment, two for each column of one launch
  unsigned* arrivals;  ///< for each split segment, `spmm_groups` zeros
};
cudaError_t launch_spmm(const cuda::CsrRows& rows, const void* values, const VectorTask& task,
                        SparseWorkspace workspace, cudaStream_t stream);
cudaError_t launch_gather(ScalarType type, const void* from, const Offset* sources, Offset count,
                          void* to, cudaStream_t stream);

/// The bytes of workspace that each of the next two needs.
Offset panel_workspace(const Lu& lu);
Offset sweep_workspace(const Lu& lu);
cudaError_t launch_panel(const Lu& lu, Index first, void* workspace, cudaStream_t stream);
cudaError_t launch_sweeps(const Lu& lu, void* x, void* workspace, cudaStream_t stream);
cudaError_t launch_triangle(const MatmulInput& square, bool upper, const MatmulOutput& x,
                            cudaStream_t stream);

}  // namespace corbel::products::gpu
