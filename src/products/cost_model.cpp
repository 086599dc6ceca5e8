// Tiles run in waves, one to a processor. A wave takes a fixed time, and its tile's work at the
// kernel's rate. Hopper's constants were fitted to every candidate's time on an H200, over shapes
// with sides from 16 to 50,000.
#include "products/cost_model.hpp"

#include <algorithm>

namespace corbel::products {
namespace {

/// Times are in nanoseconds.
struct Machine {
  int processors;
  double tile_start;
  /// Of the pass that adds the parts: its start, and then each part's wait and bytes.
  double pass_start;
  double part_start;
  double bytes_a_nanosecond;
};
constexpr Machine typical_cpu{16, 1000, 1000, 0, 10};
constexpr Machine typical_gpu{typical_multiprocessors, 2000, 3000, 44, 1350};

/// SMs come in groups of up to 18, of which clusters of 4 or 8 leave some out.
constexpr int multiprocessors_in_large_clusters = 120;
constexpr double hopper_tile_start = 600;
/// Blocks that share loads wait for each other at the start and at the end.
constexpr double sharing_start = 500;
/// How much longer products take when all SMs draw power and loads, and when they share loads.
constexpr double crowding = 0.35;
constexpr double crowding_of_sharers = 0.335;
/// That one SM gets of the factors while all load, which limits small tiles.
constexpr double loaded_bytes_a_nanosecond = 110;
/// That one SM moves of C and D, and that it sends to the owners of its cluster's sums.
constexpr double result_bytes_a_nanosecond = 54;
constexpr double exchange_bytes_a_nanosecond = 52;
constexpr double exchange_start = 450;
/// A wave's C is prefetched for shallow tiles. With D it has to fit here, or it is partly read
/// twice.
constexpr double cached_bytes = 20e6;
constexpr double cost_of_rereading = 1.5;

double real(Offset count) { return static_cast<double>(count); }

double time_on_hopper(const Gemm& gemm, const RatedKernel& kernel,
                      const MatmulConfiguration& configuration) {
  const int sharers = sharers_of(configuration);
  const Tiling tiling(gemm, kernel.rows * sharers, kernel.columns, configuration.splits);
  const Offset blocks = tiling.count() * sharers;
  const int processors =
      configuration.cluster <= 2 ? typical_multiprocessors : multiprocessors_in_large_clusters;
  const double waves = real(std::max<Offset>(pieces(blocks, processors), 1));
  const double busy = real(blocks) / waves / typical_multiprocessors;

  const bool has_8_bits = bytes_of(gemm.left.type) == 1;
  const Offset depth = round_up(std::min(gemm.depth(), tiling.part_depth()), has_8_bits ? 128 : 64);
  const double products = real(depth * kernel.rows * kernel.columns) /
                          (has_8_bits ? kernel.rate_of_8_bits : kernel.rate) *
                          (1 + busy * (sharers > 1 ? crowding_of_sharers : crowding));

  const Offset lines =
      std::min<Offset>(kernel.rows, gemm.d.rows) + std::min<Offset>(kernel.columns, gemm.d.columns);
  const double loads =
      busy * real(lines * depth * bytes_of(gemm.left.type)) / loaded_bytes_a_nanosecond;

  const double entries = real(std::min<Offset>(kernel.rows, gemm.d.rows) * kernel.columns);
  const int result_bytes =
      stored_parts(configuration) > 1 ? bytes_of(Element::f32) : gemm.result_bytes();
  double results = entries * result_bytes / result_bytes_a_nanosecond;
  if (gemm.beta != 0 && is_shallow(gemm, tiling) &&
      entries * result_bytes * real(std::min<Offset>(blocks, processors)) > cached_bytes) {
    results *= cost_of_rereading;
  }
  if (adds_in_cluster(configuration)) {
    results += exchange_start + entries * sizeof(float) / exchange_bytes_a_nanosecond;
  }
  return waves * (hopper_tile_start + std::max(products, loads) + results) +
         (sharers > 1 ? sharing_start : 0);
}

double time_elsewhere(const Gemm& gemm, const RatedKernel& kernel, int splits,
                      const Machine& machine) {
  const Tiling tiling(gemm, kernel.rows, kernel.columns, splits);
  // Only the CPU does less for a tile that is not full.
  const Offset area = kernel.kind == MatmulKernel::cpu
                          ? std::min<Offset>(kernel.rows, round_up(gemm.d.rows, 16)) *
                                std::min<Offset>(kernel.columns, round_up(gemm.d.columns, 16))
                          : Offset{kernel.rows} * kernel.columns;
  return real(pieces(tiling.count(), machine.processors)) *
         (machine.tile_start + real(area * tiling.part_depth()) / kernel.rate);
}

}  // namespace

double predict_nanoseconds(const Gemm& gemm, const RatedKernel& kernel,
                           const MatmulConfiguration& configuration) {
  const Machine& machine = kernel.kind == MatmulKernel::cpu ? typical_cpu : typical_gpu;
  const double tiles = kernel.kind == MatmulKernel::hopper
                           ? time_on_hopper(gemm, kernel, configuration)
                           : time_elsewhere(gemm, kernel, configuration.splits, machine);
  const int parts = stored_parts(configuration);
  if (parts == 1) return tiles;
  const double part_bytes =
      real(gemm.d.rows * gemm.d.columns) * real(gemm.batch) * bytes_of(sum_type(gemm.left.type));
  return tiles + machine.pass_start +
         parts * (machine.part_start + part_bytes / machine.bytes_a_nanosecond);
}

}  // namespace corbel::products
