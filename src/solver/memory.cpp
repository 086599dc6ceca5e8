#include "solver/memory.hpp"

#include <corbel/error.hpp>

#include <algorithm>

#include <fmt/core.h>

#include "core/system.hpp"
#include "numeric/cpu/executor.hpp"
#include "solver/bytes_of.hpp"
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

int factor_scalar_bytes(int scalar_bytes, Precision precision) {
  return precision == Precision::mixed ? scalar_bytes / 2 : scalar_bytes;
}

/// A as given and as scaled, the Schur complement, and the vectors of one solve.
Offset operand_bytes(const Problem& problem, const Structure& structure, int scalar_bytes,
                     int factor_bytes) {
  const Offset schur = Offset{structure.border} * structure.border;
  return (problem.pattern->size() + schur) * scalar_bytes +
         std::ssize(structure.entries) * factor_bytes +
         structure.n * (vectors_per_solve * scalar_bytes + index_bytes_per_row);
}

Offset schedule_bytes(const Structure& structure) {
  return structure.fronts() * schedule_bytes_per_front +
         (structure.n + structure.update_starts.back()) * schedule_bytes_per_row;
}

std::string in_units(Offset bytes) { return system::format_bytes(static_cast<double>(bytes)); }

}  // namespace

Offset predict_bytes(const Problem& problem, const Structure& structure, Device device,
                     int scalar_bytes, const Settings& settings) {
  const int factor_bytes = factor_scalar_bytes(scalar_bytes, first_precision(problem, settings));
  const Offset operands = operand_bytes(problem, structure, scalar_bytes, factor_bytes);
  if (device == Device::cpu) {
    return operands + cpu::predict_factor_bytes(structure, factor_bytes, settings.threads);
  }
  const Offset entries = problem.pattern->size();
  const ValueMap& map = *problem.map;
  const auto maps = static_cast<Offset>(entries * (sizeof(Index) + sizeof(Offset)) +
                                        (map.starts.size() + map.sources.size()) * sizeof(Offset));
  return operands + maps + predict_gpu_factor_bytes(structure, factor_bytes);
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
  // Device memory is kept from call to call, so that refactoring allocates nothing.
  return {predicted, predicted, plan, plan + std::max(study, schedule_bytes(s))};
}

HybridMemory predict_hybrid_memory(const Problem& problem, const Structure& structure,
                                   int scalar_bytes, Precision precision, Offset room) {
  const int factor_bytes = factor_scalar_bytes(scalar_bytes, precision);
  const Offset vector_bytes = Offset{structure.n} * factor_bytes;
  const Offset smallest = smallest_hybrid_room(structure, scalar_bytes, precision);
  const Offset taken = std::max(room, smallest);
  const Offset vectors = hybrid_sweep_vectors(vector_bytes, taken) * vector_bytes;
  const HybridBytes factors = predict_hybrid_bytes(structure, factor_bytes, taken - vectors);
  return {room < smallest ? smallest : factors.device + vectors, factors.host,
          factors.host + schedule_bytes(structure) +
              operand_bytes(problem, structure, scalar_bytes, factor_bytes)};
}

Offset smallest_hybrid_room(const Structure& structure, int scalar_bytes, Precision precision) {
  const int factor_bytes = factor_scalar_bytes(scalar_bytes, precision);
  return with_sweep_vectors(Offset{structure.n} * factor_bytes,
                            smallest_hybrid_bytes(structure, factor_bytes));
}

void refuse_room(Offset room, std::string_view room_name, Offset bytes, bool could_narrow) {
  throw MemoryError(fmt::format(
      "even with its factors in host memory, the factorization needs {} ({} bytes) of GPU memory, "
      "but {} is {}; allow it that much, {}or solve on the CPU without a limit",
      in_units(bytes), bytes, room_name, in_units(room),
      could_narrow ? "use mixed precision, which needs about half, " : ""));
}

void require_host_memory(std::string_view what, double bytes) {
  if (bytes > bytes_taken_for_granted) system::require_memory(bytes, what);
}

void require_within(Offset limit, std::string_view limit_name, Offset bytes) {
  if (limit == 0 || bytes <= limit) return;
  throw MemoryError(fmt::format(
      "the factorization needs {}, but {} is {}; allow more, or use mixed precision, which halves "
      "the factors",
      in_units(bytes), limit_name, in_units(limit)));
}

}  // namespace corbel
