#include "batch/shape.hpp"

#include <corbel/error.hpp>

#include <algorithm>

#include "solver/kind.hpp"
#include "solver/memory.hpp"
#include "symbolic/analysis.hpp"
#include "symbolic/schedule/levels.hpp"

namespace corbel {
namespace {

Offset bytes_to_plan(const Structure& structure) {
  // Descriptors and tasks for a front, and the maps of assembly and of the sweeps for a row.
  constexpr Offset bytes_per_front = 300;
  constexpr Offset bytes_per_front_row = 24;
  return std::ssize(structure.entries) * Offset{sizeof(FrontEntry)} +
         structure.fronts() * bytes_per_front +
         (structure.n + structure.update_starts.back()) * bytes_per_front_row;
}

}  // namespace

Shape::Shape(const SparsePattern& pattern, ScalarType type, const Settings& settings)
    : type_(type), problem_(make_problem(pattern, type.is_complex, settings)) {
  report_.n = problem_.pattern->n;
  report_.nonzeros = problem_.pattern->size();
  report_.kind = guess_kind(problem_, settings);
  report_.device = Device::gpu;
  report_.precision = settings.precision;
}

bool Shape::study(AnyColumns given, bool is_indefinite, const Settings& settings) {
  return visit_scalar(type_, [&]<class T>(T) {
    HostValues<T> host;
    const std::span<const T> values =
        host.in_pattern_order(problem_, typed_values<T>(given), settings);
    Kind kind = Kind::automatic;
    try {
      kind = find_kind(problem_, values, settings);
    } catch (const InputError&) {
      return false;  // the factorization will say so, for that member alone
    }
    if (is_indefinite && kind == Kind::spd && settings.kind != kind) kind = indefinite_kind<T>;
    const std::size_t print = fingerprint(std::as_bytes(values), settings.threads);
    if (print == studied_values_ && kind == report_.kind) return false;

    Preparation preparation = prepare(kind, *problem_.pattern, values, false, settings.threads);
    if ((kind == Kind::general) != (report_.kind == Kind::general) ||
        preparation.row_of_column != preparation_.row_of_column ||
        preparation.partner != preparation_.partner) {
      structure_.reset();
    }
    const bool has_changed = kind != report_.kind || preparation.is_matched() || is_matched();
    preparation_ = std::move(preparation);
    report_.kind = kind;
    studied_values_ = print;
    return has_changed;
  });
}

void Shape::analyse(double companions, const Settings& settings) {
  if (structure_) return;
  Analysis analysis =
      analyse_pattern(*problem_.pattern, {.symmetric = report_.kind != Kind::general,
                                          .device = Device::gpu,
                                          .mirrored = problem_.mirrored,
                                          .ordering = settings.ordering,
                                          .permutation = settings.permutation,
                                          .row_of_column = preparation_.row_of_column,
                                          .partner = preparation_.partner,
                                          .threads = settings.threads,
                                          .companions = companions});
  const Structure& structure = analysis.structure;
  levels_ = schedule::Levels(structure.parent).count();
  report_.ordering = analysis.ordering;
  report_.fronts = structure.fronts();
  report_.factor_nonzeros = structure.factor_nonzeros;
  report_.factor_flops =
      structure.cholesky_flops * (structure.symmetric ? 1 : 2) * (type_.is_complex ? 4 : 1);
  report_.predicted_bytes = predict_bytes(problem_, structure, Device::gpu, type_.bytes, settings);
  host_bytes_ =
      estimate_memory(problem_, structure, Device::gpu, report_.predicted_bytes, type_.bytes)
          .host_permanent;
  planning_bytes_ = bytes_to_plan(structure);
  structure_ = std::make_shared<const Structure>(std::move(analysis.structure));
}

bool Shape::has_inertia() const {
  return visit_scalar(type_, [&]<class T>(T) { return is_self_adjoint<T>(report_.kind); });
}

SharedPlan Shape::plan() const {
  const Method method =
      visit_scalar(type_, [&]<class T>(T) { return method_for<T>(report_.kind); });
  return {problem_.pattern, problem_.map,      structure_,         preparation_.scaling,
          method,           problem_.mirrored, problem_.conjugated};
}

void Shape::add_member_to(Workload& work) const {
  work.rows += static_cast<double>(report_.n);
  work.entries += static_cast<double>(report_.nonzeros);
  work.factor_entries +=
      static_cast<double>(report_.factor_nonzeros) * (structure_->symmetric ? 1 : 2);
  work.flops += report_.factor_flops;
  work.levels = std::max<double>(work.levels, levels_);
}

}  // namespace corbel
