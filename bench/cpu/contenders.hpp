// The solvers that corbel_cpu_bench compares. Each runs with its default settings.
#pragma once

#include <functional>
#include <numeric>
#include <optional>

#include "problem.hpp"

namespace corbel::bench {

template <class T>
struct Trial {
  const SparseMatrix<T>& a;
  Kind kind;
  const std::vector<T>& b;
  /// Runs some work, and returns the seconds that it took.
  std::function<double(const std::function<void()>&)> time;
};

/// Converting A to a solver's own format is not timed.
template <class T>
struct Outcome {
  double analysis = 0;
  double factor = 0;
  double solve = 0;
  std::vector<T> x;
};

/// Empty if the solver does not apply to the kind. A failure throws.
template <class T>
using Attempt = std::optional<Outcome<T>>;

template <class T>
Attempt<T> run_corbel(const Trial<T>& trial);
template <class T>
Attempt<T> run_cholmod(const Trial<T>& trial);
template <class T>
Attempt<T> run_umfpack(const Trial<T>& trial);
template <class T>
Attempt<T> run_mumps(const Trial<T>& trial);

/// A square matrix in compressed sparse columns, with ascending rows.
template <class T, class I>
struct Columns {
  std::vector<I> starts;
  std::vector<I> rows;
  std::vector<T> values;

  explicit Columns(const SparseMatrix<T>& a)
      : starts(a.rows + 1), rows(a.indices.size()), values(a.values.size()) {
    for (const auto j : a.indices) ++starts[j + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<I> next = starts;
    for (I i = 0; i < a.rows; ++i) {
      for (auto k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        const I place = next[a.indices[k]]++;
        rows[place] = i;
        values[place] = a.values[k];
      }
    }
  }
};

}  // namespace corbel::bench

#define CORBEL_INSTANTIATE_CONTENDER(run)             \
  template Attempt<double> run(const Trial<double>&); \
  template Attempt<std::complex<double>> run(const Trial<std::complex<double>>&)
