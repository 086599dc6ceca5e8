// Builds the matrix that a name FAMILY-K stands for: the family's stencil on K points a side.
#include "models/model_rows.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <charconv>
#include <limits>
#include <numeric>

#include <fmt/core.h>

#include "core/parallel.hpp"
#include "core/system.hpp"
#include "core/system_pages.hpp"
#include "models/families.hpp"

namespace corbel::models {
namespace {

/// Enough work to hide the cost of handing out a chunk.
constexpr Offset rows_per_chunk = 4096;

const Family& find_family(std::string_view name) {
  std::string known;
  for (const Family& family : families()) {
    if (family.name == name.substr(0, name.find('-'))) return family;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", family.name);
  }
  throw InputError(fmt::format(
      "there is no model problem '{}'; a name is FAMILY-K, such as poisson3d-100, with K grid "
      "points a side and one of the families {}",
      name, known));
}

/// K, as a double so that the sizes that follow from it cannot wrap around.
double parse_side(std::string_view name, const Family& family) {
  const std::string_view digits = name.substr(std::min(name.size(), family.name.size() + 1));
  double side = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), side);
  if (!(side >= 1) || digits.find_first_not_of("0123456789") != std::string_view::npos) {
    throw InputError(fmt::format(
        "the model problem '{}' must end in its number of grid points a side, 1 or more, such as "
        "{}-50",
        name, family.name));
  }
  return side;
}

class Problem {
 public:
  explicit Problem(std::string_view name)
      : name_(name),
        stencil_(find_family(name).stencil()),
        side_(parse_side(name, find_family(name))) {}

  [[nodiscard]] bool has_complex_values() const {
    return std::ranges::any_of(stencil_.rows, [](const auto& row) {
      return std::ranges::any_of(row, [](const Coupling& c) { return c.weight.imag() != 0; });
    });
  }

  template <class T>
  [[nodiscard]] ModelRows<T> build(int part, int parts) const {
    if (!is_complex<T> && has_complex_values()) {
      throw InputError(fmt::format("{} is complex; ask for it in a complex type", name_));
    }
    const auto [n, all_entries] = checked_size(sizeof(T), parts);
    const auto first = static_cast<Index>(n * part / parts);
    const auto rows = static_cast<Index>(n * (part + 1) / parts - first);
    const int threads = omp_get_max_threads();
    SparseMatrix<T> a{.rows = rows, .columns = n};
    system::resize_large(a.offsets, Offset{rows} + 1);
    parallel_for(threads, rows, rows_per_chunk, [&](Index i) {
      Offset count = 0;
      for_each_entry(first + i,
                     [&](Index /*column*/, std::complex<double> /*weight*/) { ++count; });
      a.offsets[i + 1] = count;
    });
    std::partial_sum(a.offsets.begin(), a.offsets.end(), a.offsets.begin());

    const Offset entries = a.offsets.back();
    system::reserve_faulted(a.values, entries, threads);
    system::reserve_faulted(a.indices, entries, threads);
    parallel_for(threads, 2, 1, [&](int array) {
      if (array == 0) system::resize_large(a.values, entries);
      if (array == 1) system::resize_large(a.indices, entries);
    });
    parallel_for(threads, rows, rows_per_chunk, [&](Index i) {
      Offset place = a.offsets[i];
      for_each_entry(first + i, [&](Index column, std::complex<double> weight) {
        a.indices[place] = column;
        if constexpr (is_complex<T>) {
          a.values[place++] = static_cast<T>(weight);
        } else {
          a.values[place++] = static_cast<T>(weight.real());
        }
      });
    });
    return {std::move(a), first, all_entries};
  }

 private:
  /// The number of grid points from which `step` stays on the grid.
  [[nodiscard]] double points_with(const Step& step) const {
    double points = 1;
    for (int axis = 0; axis < stencil_.axes; ++axis) points *= side_ - std::abs(step[axis]);
    return points;
  }

  /// The numbers of rows and entries, if they are within the limits, and a part within the memory.
  [[nodiscard]] std::pair<Offset, Offset> checked_size(std::size_t value_bytes, int parts) const {
    const double rows = points_with({}) * static_cast<double>(stencil_.rows.size());
    double entries = 0;
    for (const auto& row : stencil_.rows) {
      for (const Coupling& coupling : row) entries += points_with(coupling.step);
    }
    const double bytes =
        rows * sizeof(Offset) + entries * static_cast<double>(sizeof(Index) + value_bytes);
    if (rows > std::numeric_limits<Index>::max()) {
      throw InputError(fmt::format(
          "{} has {:.3g} rows and needs {} of memory; the limit is {} rows, so take a smaller grid",
          name_, rows, system::format_bytes(bytes), std::numeric_limits<Index>::max()));
    }
    system::require_memory(
        bytes / parts, fmt::format("{}{}, with {:.3g} rows and {:.3g} nonzeros,",
                                   parts > 1 ? "one rank's part of " : "", name_, rows, entries));
    return {static_cast<Offset>(rows), static_cast<Offset>(entries)};
  }

  /// Calls `visit(column, weight)` for the entries of a row, by ascending column.
  template <class Visit>
  void for_each_entry(Index row, const Visit& visit) const {
    const auto k = static_cast<Index>(side_);
    const auto unknowns = static_cast<Index>(stencil_.rows.size());
    const Index points = stencil_.axes == 2 ? k * k : k * k * k;
    const bool by_point = stencil_.numbering == Numbering::by_point;
    const Index point = by_point ? row / unknowns : row % points;
    const std::array at{point % k, point / k % k, point / k / k};
    const auto on_grid = [k](Index x) { return x >= 0 && x < k; };
    for (const auto& [step, unknown, weight] :
         stencil_.rows[by_point ? row % unknowns : row / points]) {
      if (on_grid(at[0] + step[0]) && on_grid(at[1] + step[1]) && on_grid(at[2] + step[2])) {
        const Index other = point + step[0] + k * (step[1] + k * step[2]);
        visit(by_point ? other * unknowns + unknown : unknown * points + other, weight);
      }
    }
  }

  std::string_view name_;
  Stencil stencil_;
  double side_;
};

}  // namespace

template <class T>
ModelRows<T> model_rows(std::string_view name, int part, int parts) {
  return Problem(name).build<T>(part, parts);
}

bool is_complex_model(std::string_view name) { return Problem(name).has_complex_values(); }

#define CORBEL_INSTANTIATE(T) template ModelRows<T> model_rows<T>(std::string_view, int, int);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::models
