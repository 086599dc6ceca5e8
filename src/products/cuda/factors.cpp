#include "products/cuda/factors.hpp"

#include <algorithm>

#include "numeric/cuda/context.hpp"
#include "products/configurations.hpp"

namespace corbel::products::gpu {
namespace {

/// The tile kernel steps through a stage's columns in 32 bits.
constexpr Offset largest_tile_stride = Offset{1} << 26;

/// Whether each matrix, and each of its rows or columns, starts where a kernel can read.
bool is_aligned(const MatmulInput& factor) {
  const auto fits = [&](Offset stride) {
    const Offset pitch = stride * bytes_of(factor.type);
    return pitch % factor_alignment == 0 && pitch < largest_pitch;
  };
  return reinterpret_cast<std::uintptr_t>(factor.data) % factor_alignment == 0 &&
         fits(factor.column_stride == 1 ? factor.row_stride : factor.column_stride) &&
         fits(factor.batch_stride);
}

/// Enqueues a packing, whose `to` lacks its data, and returns the copy.
MatmulInput pack(Packing packing, Offset batch, Workspace& room, cudaStream_t stream) {
  MatmulOutput& to = packing.to;
  packing.batch = packing.from.batch_stride == 0 ? 1 : batch;
  to.data = room.reserve(packing.batch * to.batch_stride * bytes_of(to.type));
  if (packing.batch == 1) to.batch_stride = 0;
  cuda::check(launch_pack(packing, stream), "packing a matrix");
  return to;
}

MatmulInput for_tensor_cores(const MatmulInput& factor, Split split, MatmulKernel kernel,
                             Offset batch, Workspace& room, cudaStream_t stream) {
  const bool as_f16 =
      split != Split::whole || (bytes_of(factor.type) == 1 && kernel != MatmulKernel::hopper);
  const Element type = as_f16 ? Element::f16 : factor.type;
  // Tensor cores transpose 16-bit numbers only.
  if (!as_f16 && is_aligned(factor) && (factor.column_stride == 1 || bytes_of(type) == 2)) {
    return factor;
  }
  const Offset depth = factor.columns * (split == Split::whole ? 1 : 3);
  const Offset stride = round_up(depth, factor_alignment / bytes_of(type));
  return pack({.from = factor,
               .to = {nullptr, type, factor.rows, depth, stride, 1, factor.rows * stride},
               .panel_stride = panel_rows * stride,
               .split = split},
              batch, room, stream);
}

void adapt_for_tile_kernel(TiledGemm& product, GemmRooms& rooms, cudaStream_t stream) {
  Gemm& gemm = product.gemm;
  const Element type = sum_type(gemm.left.type);
  const Offset run = factor_alignment / bytes_of(type);
  const auto suits = [&](const MatmulInput& factor) {
    return factor.type == type && factor.row_stride == 1 && factor.rows % run == 0 &&
           is_aligned(factor) && factor.column_stride == gemm.left.column_stride &&
           factor.column_stride <= largest_tile_stride;
  };
  product.panel_stride = panel_rows;
  if (suits(gemm.left) && suits(gemm.right)) return;

  const Offset stride =
      std::min<Offset>(round_up(std::max(gemm.left.rows, gemm.right.rows), run), panel_rows);
  const Offset panel = stride * gemm.depth();
  const auto in_panels = [&](const MatmulInput& factor, Workspace& room) {
    const Offset size = pieces(factor.rows, panel_rows) * panel;
    return pack({factor, {nullptr, type, factor.rows, factor.columns, 1, stride, size}, panel},
                gemm.batch, room, stream);
  };
  gemm.left = in_panels(gemm.left, rooms.left);
  gemm.right = in_panels(gemm.right, rooms.right);
  product.panel_stride = panel;
}

}  // namespace

bool enqueue_gemm(const Card& card, const Gemm& gemm, const MatmulConfiguration& configuration,
                  GemmRooms& rooms, cudaStream_t stream) {
  const char* action = "multiplying matrices";
  const auto [kernel, rows, columns, splits, cluster] = configuration;
  TiledGemm product{gemm, {gemm, rows, columns, splits}};
  if (!uses_tensor_cores(card, gemm)) {
    adapt_for_tile_kernel(product, rooms, stream);
    const Offset spilled = tile_gemm_workspace(product, card.shared_bytes);
    void* spill = spilled > 0 ? rooms.tiles.reserve(spilled) : nullptr;
    cuda::check(launch_tile_gemm(product, spill, stream), action);
    return true;
  }
  const bool on_hopper = kernel == MatmulKernel::hopper;
  if (on_hopper && !has_room_for(cluster, rooms.share, stream)) return false;
  const bool split = gemm.arithmetic == Arithmetic::split_f16;
  product.gemm.left = for_tensor_cores(gemm.left, split ? Split::left : Split::whole, kernel,
                                       gemm.batch, rooms.left, stream);
  product.gemm.right = for_tensor_cores(gemm.right, split ? Split::right : Split::whole, kernel,
                                        gemm.batch, rooms.right, stream);
  product.gemm.arithmetic = Arithmetic::plain;
  const cudaError_t status =
      on_hopper ? launch_hopper_gemm(product.gemm, configuration, rooms.share, stream)
                : launch_tensor_gemm(product, rows, stream);
  if (status != cudaSuccess && cluster > 1) {
    cudaGetLastError();  // If the cluster was not at fault, single blocks will fail too.
    return false;
  }
  cuda::check(status, action);
  return true;
}

}  // namespace corbel::products::gpu
