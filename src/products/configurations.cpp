#include "products/configurations.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include <fmt/core.h>

#include "products/cost_model.hpp"

namespace corbel {
namespace products {
namespace {

constexpr int most_splits = 256;
/// The most blocks that share their loads. More would leave SMs idle, and save little.
constexpr int most_sharers = 4;

constexpr RatedKernel cpu_kernels[] = {{MatmulKernel::cpu, 256, 256, 25},
                                       {MatmulKernel::cpu, 64, 64, 17}};
constexpr RatedKernel tile_kernels[] = {{MatmulKernel::portable, 64, 128, 180}};
constexpr RatedKernel tensor_kernels[] = {{MatmulKernel::portable, 128, 128, 1300, 0, 96 << 10},
                                          {MatmulKernel::portable, 64, 64, 750}};
/// Rates fitted on an H200, with the constants of the cost model.
constexpr RatedKernel hopper_kernels[] = {
    {MatmulKernel::hopper, 128, 256, 4050, 7580}, {MatmulKernel::hopper, 128, 192, 4040, 7550},
    {MatmulKernel::hopper, 128, 128, 3920, 7250}, {MatmulKernel::hopper, 128, 64, 3370, 5550},
    {MatmulKernel::hopper, 64, 128, 3370, 4720},  {MatmulKernel::hopper, 64, 64, 2360, 4030}};

template <class Visit>
void for_each_kernel(const Card& card, const Gemm& gemm, Visit&& visit) {
  const auto visit_all = [&](std::span<const RatedKernel> kernels) {
    for (const RatedKernel& kernel : kernels) {
      if (kernel.shared_bytes <= card.shared_bytes) visit(kernel);
    }
  };
  if (card.capability == 0) return visit_all(cpu_kernels);
  if (!uses_tensor_cores(card, gemm)) return visit_all(tile_kernels);
  visit_all(tensor_kernels);
  if (card.capability == 90 && gemm.arithmetic != Arithmetic::tf32) visit_all(hopper_kernels);
}

/// The configuration with the largest cluster that it can have, up to its own and the cap.
MatmulConfiguration capped(MatmulConfiguration configuration, int largest_cluster) {
  int& cluster = configuration.cluster;
  if (configuration.kernel != MatmulKernel::hopper) cluster = 1;
  if (largest_cluster > 0) cluster = std::min(cluster, largest_cluster);
  cluster = static_cast<int>(std::bit_floor<unsigned>(std::min(cluster, largest_hopper_cluster)));
  if (!adds_in_cluster(configuration)) cluster = std::min(cluster, most_sharers);
  return configuration;
}

/// Calls `visit(configuration, predicted time)`.
template <class Visit>
void for_each_configuration(const Card& card, const Gemm& gemm, Visit&& visit) {
  for_each_kernel(card, gemm, [&](const RatedKernel& kernel) {
    int listed_parts = none;
    for (int splits = 1; splits <= most_splits; splits *= 2) {
      const Tiling tiling(gemm, kernel.rows, kernel.columns, splits);
      // Splits fill an idle device, and cost memory: none are listed that several waves follow.
      if (splits > 1 && tiling.count() > Offset{4} * typical_multiprocessors) break;
      const int parts = std::max(tiling.parts(), 1);
      if (std::exchange(listed_parts, parts) == parts) break;
      for (int cluster = 1; cluster <= largest_hopper_cluster; cluster *= 2) {
        const MatmulConfiguration next{kernel.kind, kernel.rows, kernel.columns, parts, cluster};
        // A pin may both split the depth and share loads, but splits are for few tiles.
        if (next != capped(next, 0) || (parts > 1 && sharers_of(next) > 1)) continue;
        visit(next, predict_nanoseconds(gemm, kernel, next));
      }
    }
  });
}

}  // namespace

MatmulConfiguration choose_configuration(const Card& card, const Gemm& gemm, int largest_cluster) {
  MatmulConfiguration best;
  double least = HUGE_VAL;
  // Hopper's 8-bit tensor cores keep some 14 bits of a stage's sum, which an f32 result would show.
  const bool needs_whole_sums = bytes_of(gemm.left.type) == 1 && gemm.d.type == Element::f32;
  for_each_configuration(card, gemm, [&](MatmulConfiguration next, double time) {
    if (needs_whole_sums && next.kernel == MatmulKernel::hopper) return;
    if (time < least) best = next;
    least = std::min(least, time);
  });
  // The cap comes last, so that it cannot change the splits, and with them the bits.
  return capped(best, largest_cluster);
}

std::vector<MatmulConfiguration> list_configurations(const Card& card, const Gemm& gemm,
                                                     int largest_cluster) {
  const MatmulConfiguration chosen = choose_configuration(card, gemm, largest_cluster);
  std::vector<MatmulConfiguration> list{chosen};
  std::vector<double> times{-1};
  for_each_configuration(card, gemm, [&](MatmulConfiguration next, double time) {
    if (next == chosen || next != capped(next, largest_cluster)) return;
    const auto place = std::upper_bound(times.begin(), times.end(), time);
    list.insert(list.begin() + (place - times.begin()), next);
    times.insert(place, time);
  });
  return list;
}

MatmulConfiguration adapt_configuration(const Card& card, const Gemm& gemm, int largest_cluster,
                                        MatmulConfiguration pinned) {
  bool exists = false;
  for_each_kernel(card, gemm, [&](const RatedKernel& kernel) {
    exists = exists || (kernel.kind == pinned.kernel && kernel.rows == pinned.tile_rows &&
                        kernel.columns == pinned.tile_columns);
  });
  if (!exists || pinned.splits < 1 || pinned.splits > most_splits || pinned.cluster < 1) {
    throw InputError(fmt::format(
        "the configuration \"{}\" cannot multiply {} on the {}; pin one that `candidates` lists",
        to_string(pinned), to_string(gemm.left.type), card.capability == 0 ? "CPU" : "GPU"));
  }
  pinned.splits =
      std::max(1, Tiling(gemm, pinned.tile_rows, pinned.tile_columns, pinned.splits).parts());
  return capped(pinned, largest_cluster);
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
