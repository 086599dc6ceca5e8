#include "products/configurations.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

namespace corbel {
namespace products {
namespace {

constexpr int most_splits = 256;
constexpr int largest_hopper_cluster = 4;

struct Kernel {
  MatmulKernel kind;
  int rows;
  int columns;
  /// Multiply-adds a nanosecond on one SM or core. These are estimates, which only rank.
  double rate;
  int shared_bytes = 0;
};

constexpr Kernel cpu_kernels[] = {{MatmulKernel::cpu, 256, 256, 25},
                                  {MatmulKernel::cpu, 64, 64, 17}};
constexpr Kernel tile_kernels[] = {{MatmulKernel::portable, 64, 128, 180}};
constexpr Kernel tensor_kernels[] = {{MatmulKernel::portable, 128, 128, 1300, 96 << 10},
                                     {MatmulKernel::portable, 64, 64, 750}};
constexpr Kernel hopper_kernels[] = {{MatmulKernel::hopper, 128, 256, 3000},
                                     {MatmulKernel::hopper, 128, 128, 2600},
                                     {MatmulKernel::hopper, 128, 64, 1800}};

/// A typical device, never the present one: its splits, and so the bits, would vary with a share.
struct Machine {
  int processors;
  double start_nanoseconds;  ///< of a tile, or of the pass that adds the parts
  double bytes_a_nanosecond;
};
constexpr Machine typical_cpu{16, 1000, 20};
constexpr Machine typical_gpu{132, 2000, 2000};

template <class Visit>
void for_each_kernel(const Card& card, const Gemm& gemm, Visit&& visit) {
  const auto visit_all = [&](std::span<const Kernel> kernels) {
    for (const Kernel& kernel : kernels) {
      if (kernel.shared_bytes <= card.shared_bytes) visit(kernel);
    }
  };
  if (card.capability == 0) return visit_all(cpu_kernels);
  if (!uses_tensor_cores(card, gemm)) return visit_all(tile_kernels);
  visit_all(tensor_kernels);
  if (card.capability == 90 && gemm.arithmetic != Arithmetic::tf32) visit_all(hopper_kernels);
}

int cluster_limit(const Kernel& kernel, int largest_cluster) {
  if (kernel.kind != MatmulKernel::hopper) return 1;
  return largest_cluster > 0 ? std::min(largest_cluster, largest_hopper_cluster)
                             : largest_hopper_cluster;
}

double predict_nanoseconds(const Card& card, const Gemm& gemm, const Kernel& kernel,
                           const Tiling& tiling, int cluster) {
  const bool on_cpu = card.capability == 0;
  const Machine& machine = on_cpu ? typical_cpu : typical_gpu;
  // Only the CPU does less for a tile that is not full.
  const Offset area = on_cpu ? std::min<Offset>(kernel.rows, round_up(gemm.d.rows, 16)) *
                                   std::min<Offset>(kernel.columns, round_up(gemm.d.columns, 16))
                             : kernel.rows * kernel.columns;
  // Pairs save loads from the L2 cache. Larger clusters save more, but leave some SMs out.
  const double rate = kernel.rate * (cluster == 2 ? 1.04 : 1);
  const auto waves = static_cast<double>(pieces(tiling.count() * cluster, machine.processors));
  const double tiles =
      waves * (machine.start_nanoseconds + static_cast<double>(area * tiling.part_depth()) / rate);
  if (tiling.parts() <= 1) return tiles;
  const double part_bytes = static_cast<double>(gemm.d.rows * gemm.d.columns) *
                            static_cast<double>(gemm.batch) * bytes_of(sum_type(gemm.left.type));
  return tiles + machine.start_nanoseconds +
         2 * tiling.parts() * part_bytes / machine.bytes_a_nanosecond;
}

/// Calls `visit(configuration, predicted time)`.
template <class Visit>
void for_each_configuration(const Card& card, const Gemm& gemm, int largest_cluster,
                            Visit&& visit) {
  for_each_kernel(card, gemm, [&](const Kernel& kernel) {
    for (int cluster = 1; cluster <= cluster_limit(kernel, largest_cluster); cluster *= 2) {
      int listed_parts = none;
      for (int splits = 1; splits <= most_splits; splits *= 2) {
        const Tiling tiling(gemm, kernel.rows * cluster, kernel.columns, splits);
        // Splits fill an idle device, and cost memory: none are listed that several waves follow.
        if (splits > 1 && tiling.count() * cluster > Offset{4} * typical_gpu.processors) break;
        if (std::exchange(listed_parts, tiling.parts()) == tiling.parts()) break;
        visit({kernel.kind, kernel.rows, kernel.columns, std::max(tiling.parts(), 1), cluster},
              predict_nanoseconds(card, gemm, kernel, tiling, cluster));
      }
    }
  });
}

}  // namespace

MatmulConfiguration choose_configuration(const Card& card, const Gemm& gemm, int largest_cluster) {
  MatmulConfiguration best;
  double least = HUGE_VAL;
  for_each_configuration(card, gemm, largest_cluster, [&](MatmulConfiguration next, double time) {
    if (next.kernel == MatmulKernel::hopper && !heuristic_may_choose_hopper) return;
    if (time < least) best = next;
    least = std::min(least, time);
  });
  return best;
}

std::vector<MatmulConfiguration> list_configurations(const Card& card, const Gemm& gemm,
                                                     int largest_cluster) {
  const MatmulConfiguration chosen = choose_configuration(card, gemm, largest_cluster);
  std::vector<MatmulConfiguration> list{chosen};
  std::vector<double> times{-1};
  for_each_configuration(card, gemm, largest_cluster, [&](MatmulConfiguration next, double time) {
    if (next == chosen) return;
    const auto place = std::upper_bound(times.begin(), times.end(), time);
    list.insert(list.begin() + (place - times.begin()), next);
    times.insert(place, time);
  });
  return list;
}

MatmulConfiguration adapt_configuration(const Card& card, const Gemm& gemm, int largest_cluster,
                                        MatmulConfiguration pinned) {
  int limit = 0;
  for_each_kernel(card, gemm, [&](const Kernel& kernel) {
    if (kernel.kind == pinned.kernel && kernel.rows == pinned.tile_rows &&
        kernel.columns == pinned.tile_columns) {
      limit = cluster_limit(kernel, largest_cluster);
    }
  });
  if (limit == 0 || pinned.splits < 1 || pinned.splits > most_splits || pinned.cluster < 1) {
    throw InputError(fmt::format(
        "the configuration \"{}\" cannot multiply {} on the {}; pin one that `candidates` lists",
        to_string(pinned), to_string(gemm.left.type), card.capability == 0 ? "CPU" : "GPU"));
  }
  int cluster = 1;
  while (2 * cluster <= std::min(limit, pinned.cluster)) cluster *= 2;
  pinned.cluster = cluster;
  pinned.splits =
      std::max(1, Tiling(gemm, pinned.tile_rows, pinned.tile_columns, pinned.splits).parts());
  return pinned;
}

}  // namespace products

std::string to_string(const MatmulConfiguration& configuration) {
  const auto [kernel, rows, columns, splits, cluster] = configuration;
  const char* name = kernel == MatmulKernel::cpu        ? "cpu"
                     : kernel == MatmulKernel::portable ? "portable"
                     : kernel == MatmulKernel::hopper   ? "hopper"
                                                        : "unknown";
  std::string text = fmt::format("{} {}x{}", name, rows, columns);
  if (splits != 1) text += fmt::format(", {} splits", splits);
  if (cluster != 1) text += fmt::format(", cluster {}", cluster);
  return text;
}

}  // namespace corbel
