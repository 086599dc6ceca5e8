#include "solver/memory.hpp"

#include <corbel/error.hpp>

#include <algorithm>

#include <fmt/core.h>

#include "core/system.hpp"
#include "numeric/cpu/executor.hpp"
#include "symbolic/device_memory.hpp"

namespace corbel {
namespace {

/// Asking the system how much memory is left takes longer than solving a problem this small.
constexpr double bytes_taken_for_granted = 16 << 20;
/// b, x, the residual, and the sweeps' copy.
constexpr Offset vectors_per_solve = 4;
/// Row starts, two orders, two scalings and the norms.
constexpr Offset index_bytes_per_row = 40;

/// A GPU's schedules are built on the host, with about this much for each front and update row.
constexpr Offset schedule_bytes_per_front = 256;
constexpr Offset schedule_bytes_per_row = 16;

template <class... Arrays>
Offset bytes_of(const Arrays&... arrays) {
  return (static_cast<Offset>(std::span(arrays).size_bytes()) + ...);
}

}  // namespace

Offset predict_bytes(const Problem& problem, const Structure& structure, Device device,
                     int scalar_bytes, const Settings& settings) {
  const int factor_bytes =
      first_precision(problem, settings) == Precision::mixed ? scalar_bytes / 2 : scalar_bytes;
  const Offset entries = problem.pattern->size();
  const Offset schur = Offset{structure.border} * structure.border;
  const Offset values =
      (entries + schur) * scalar_bytes + std::ssize(structure.entries) * factor_bytes;
  const Offset vectors = structure.n * (vectors_per_solve * scalar_bytes + index_bytes_per_row);
  if (device == Device::cpu) {
    return values + vectors + cpu::predict_factor_bytes(structure, factor_bytes, settings.threads);
  }
  const ValueMap& map = *problem.map;
  const auto maps = static_cast<Offset>(entries * (sizeof(Index) + sizeof(Offset)) +
                                        (map.starts.size() + map.sources.size()) * sizeof(Offset));
  return values + vectors + maps + predict_gpu_factor_bytes(structure, factor_bytes);
}

MemoryEstimate estimate_memory(const Problem& problem, const Structure& structure, Device device,
                               Offset predicted, int scalar_bytes) {
  const Pattern& pattern = *problem.pattern;
  const ValueMap& map = *problem.map;
  const Structure& s = structure;
  const Offset plan =
      bytes_of(pattern.starts, pattern.columns, map.starts, map.sources, problem.shift, s.row_order,
               s.column_order, s.pivot_starts, s.parent, s.child_starts, s.child_list,
               s.update_starts, s.update_positions, s.update_in_parent, s.entry_starts, s.entries,
               s.slots.narrow(), s.slots.wide());
  // Studying values takes them as given, in pattern order, and as magnitudes.
  const Offset study =
      (map.given + pattern.size()) * scalar_bytes + pattern.size() * Offset{sizeof(double)};
  if (device == Device::cpu) return {0, 0, plan + predicted, plan + predicted + study};
  const Offset schedules = s.fronts() * schedule_bytes_per_front +
                           (s.n + s.update_starts.back()) * schedule_bytes_per_row;
  // Device memory is kept from call to call, so that refactoring allocates nothing.
  return {predicted, predicted, plan, plan + std::max(study, schedules)};
}

void require_host_memory(std::string_view what, double bytes) {
  if (bytes > bytes_taken_for_granted) system::require_memory(bytes, what);
}

void require_within(Offset limit, std::string_view limit_name, Offset bytes) {
  if (limit == 0 || bytes <= limit) return;
  throw MemoryError(fmt::format(
      "the factorization needs {}, but {} is {}; allow more, or use mixed precision, which halves "
      "the factors",
      system::format_bytes(static_cast<double>(bytes)), limit_name,
      system::format_bytes(static_cast<double>(limit))));
}

}  // namespace corbel
