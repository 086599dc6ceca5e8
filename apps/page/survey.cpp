#include "page/survey.hpp"

#include <algorithm>
#include <cmath>

#include <omp.h>

#include "core/system.hpp"
#include "symbolic/analysis.hpp"
#include "symbolic/device_memory.hpp"

namespace corbel::cli {
namespace {

/// As minimum degree counts them: more than ten times the root of n.
Index count_dense_rows(const Pattern& pattern) {
  std::vector<Index> column_lengths(pattern.n);
  for (const Index j : pattern.columns) ++column_lengths[j];
  Index count = 0;
  for (Index i = 0; i < pattern.n; ++i) {
    count +=
        std::max<Offset>(std::ssize(pattern.row(i)), column_lengths[i]) > 10 * std::sqrt(pattern.n);
  }
  return count;
}

template <class T>
void measure_symmetry(const Pattern& pattern, const std::vector<T>& values,
                      const std::vector<double>& row_sizes, Traits& traits) {
  Offset off_diagonal = 0;
  Offset mirrored = 0;
  double plain = 0;
  double conjugated = 0;
  for (Index i = 0; i < pattern.n; ++i) {
    for (Offset p = pattern.starts[i]; p < pattern.starts[i + 1]; ++p) {
      const Index j = pattern.columns[p];
      const std::span<const Index> row = pattern.row(j);
      const auto found = std::ranges::lower_bound(row, i);
      const bool is_stored = found != row.end() && *found == i;
      off_diagonal += i != j;
      mirrored += i != j && is_stored;
      if (values[p] == T{}) continue;
      const T image = is_stored ? values[pattern.starts[j] + (found - row.begin())] : T{};
      const double size = std::max(row_sizes[i], row_sizes[j]);
      plain = std::max(plain, std::abs(values[p] - image) / size);
      conjugated = std::max(conjugated, std::abs(values[p] - conjugate(image)) / size);
    }
  }
  traits.asymmetry = std::min(plain, conjugated);
  if (off_diagonal > 0) {
    traits.mirrored_share = static_cast<double>(mirrored) / static_cast<double>(off_diagonal);
  }
}

template <class T>
Traits find_traits(const Pattern& pattern, const std::vector<T>& values) {
  Traits traits;
  std::vector<double> row_sizes(pattern.n);
  std::vector<char> column_is_filled(pattern.n);
  traits.zero_diagonals = pattern.n;
  for (Index i = 0; i < pattern.n; ++i) {
    for (Offset p = pattern.starts[i]; p < pattern.starts[i + 1]; ++p) {
      const Index j = pattern.columns[p];
      const double size = std::abs(values[p]);
      traits.bandwidth = std::max(traits.bandwidth, std::abs(i - j));
      traits.stored_zeros += size == 0;
      if (size == 0) continue;
      traits.zero_diagonals -= i == j;
      traits.smallest = traits.smallest == 0 ? size : std::min(traits.smallest, size);
      traits.largest = std::max(traits.largest, size);
      row_sizes[i] = std::max(row_sizes[i], size);
      column_is_filled[j] = 1;
    }
  }
  traits.empty_rows = static_cast<Index>(std::ranges::count(row_sizes, 0.0));
  traits.empty_columns = static_cast<Index>(std::ranges::count(column_is_filled, 0));
  traits.dense_rows = count_dense_rows(pattern);
  measure_symmetry(pattern, values, row_sizes, traits);
  return traits;
}

/// The fronts that the solver makes of this order, on the report's device.
Structure find_fronts(const Pattern& pattern, const EliminationOrder& order, const Report& report) {
  std::vector<Index> row_of_column(order.rows != order.columns ? pattern.n : 0);
  for (std::size_t k = 0; k < row_of_column.size(); ++k) {
    row_of_column[order.columns[k]] = order.rows[k];
  }
  return analyse_pattern(pattern, {.symmetric = report.kind != Kind::general,
                                   .device = report.device,
                                   .ordering = Ordering::given,
                                   .permutation = order.columns,
                                   .row_of_column = row_of_column,
                                   .threads = omp_get_max_threads()})
      .structure;
}

/// 1² + 2² + ... + n².
double sum_of_squares(double n) { return n * (n + 1) * (2 * n + 1) / 6; }

std::vector<Level> measure_levels(const Structure& structure, int scalar_bytes, bool complex) {
  const double triangles = structure.symmetric ? 1 : 2;
  const auto bytes = [&](double order) {
    return scalar_bytes * (structure.symmetric ? order * (order + 1) / 2 : order * order);
  };
  std::vector<Level> levels;
  std::vector<Index> depth(structure.fronts());
  for (Index f = structure.fronts() - 1; f >= 0; --f) {
    depth[f] = structure.parent[f] == none ? 0 : depth[structure.parent[f]] + 1;
    Level& level = depth[f] < std::ssize(levels) ? levels[depth[f]] : levels.emplace_back();
    const Index updates = structure.updates(f);
    const Index order = structure.pivots(f) + updates;
    ++level.fronts;
    level.largest_front = std::max(level.largest_front, order);
    level.flops +=
        triangles * (complex ? 4 : 1) * (sum_of_squares(order) - sum_of_squares(updates));
    level.factor_bytes += bytes(order) - bytes(updates);
    level.update_bytes += bytes(updates);
  }
  return levels;
}

}  // namespace

template <class T>
Survey survey_matrix(const SparseMatrix<T>& a, const EliminationOrder& order, const Report& report,
                     const Request& request) {
  Survey survey;
  survey.available_host_bytes = static_cast<double>(system::available_memory());
  if (a.rows == 0) return survey;
  const Pattern pattern{static_cast<Index>(a.rows),
                        {a.offsets.begin(), a.offsets.end()},
                        {a.indices.begin(), a.indices.end()}};
  survey.traits = find_traits(pattern, a.values);
  survey.pictures = draw(pattern, order, report.kind != Kind::general, report.factor_nonzeros);

  const bool is_double = request.arithmetic == Arithmetic::double_precision;
  const int scalar_bytes = is_double ? sizeof(T) : sizeof(SingleOf<T>);
  const Structure structure = find_fronts(pattern, order, report);
  survey.levels = measure_levels(structure, scalar_bytes, is_complex<T>);
  survey.gpu_bytes = static_cast<double>(predict_gpu_factor_bytes(structure, scalar_bytes));
  return survey;
}

template Survey survey_matrix(const SparseMatrix<double>&, const EliminationOrder&, const Report&,
                              const Request&);
template Survey survey_matrix(const SparseMatrix<std::complex<double>>&, const EliminationOrder&,
                              const Report&, const Request&);

}  // namespace corbel::cli
