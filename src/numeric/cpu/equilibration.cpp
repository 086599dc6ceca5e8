#include "numeric/cpu/equilibration.hpp"

#include "core/parallel.hpp"
#include "numeric/cpu/matrix.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/tasks.hpp"
#include "numeric/executor.hpp"

namespace corbel::cpu {
namespace {

/// Each sweep halves the exponents' distance from zero, so this many cover any double.
constexpr int most_sweeps = 14;
/// After a sweep with no larger step, every row and column has an entry within 2^this of 1.
constexpr int settled_step = 2;

/// Scaling both sides by this brings an entry of that exponent into [1/2, 2).
int half_step(int exponent) { return exponent < no_exponent / 2 ? 0 : -((exponent + 1) >> 1); }

}  // namespace

int apply_steps(const Array<int>& maxima, Array<int>& exponents) {
  int largest = 0;
  for (std::size_t i = 0; i < exponents.size(); ++i) {
    const int step = half_step(maxima[i]);
    exponents[i] += step;
    largest = std::max(largest, std::abs(step));
  }
  return largest;
}

bool is_last_sweep(int sweep, int step) {
  return step == 0 || (sweep >= equilibration_sweeps && step <= settled_step) ||
         sweep == most_sweeps;
}

template <class T>
void scale_diagonal(const Pattern& pattern, std::span<const T> values, int threads,
                    Scaling& scaling) {
  parallel_for(threads, pattern.n, row_grain, [&](Index i) {
    const Offset k = find_diagonal(pattern, i);
    scaling.rows[i] = scaling.columns[i] = k == none ? 0 : half_step(exponent_of(values[k]));
  });
}

template <class T>
void equilibrate(const Pattern& pattern, std::span<const T> values, bool symmetric, int threads,
                 Scaling& scaling, Scaling& maxima) {
  const Array<int>& columns = symmetric ? scaling.rows : scaling.columns;
  for (int sweep = 1;; ++sweep) {
    if (!symmetric) std::fill(maxima.columns.begin(), maxima.columns.end(), no_exponent);
    parallel_for(threads, pattern.n, row_grain, [&](Index i) {
      int most = no_exponent;
      for (Offset k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
        const Index j = pattern.columns[k];
        const int exponent = exponent_of(values[k]) + scaling.rows[i] + columns[j];
        most = std::max(most, exponent);
        if (!symmetric) raise_to(maxima.columns[j], exponent);
      }
      maxima.rows[i] = most;
    });
    int step = apply_steps(maxima.rows, scaling.rows);
    if (!symmetric) step = std::max(step, apply_steps(maxima.columns, scaling.columns));
    if (is_last_sweep(sweep, step)) break;
  }
  if (symmetric) scaling.columns = scaling.rows;
}

#define INSTANTIATE(T)                                                             \
  template void scale_diagonal(const Pattern&, std::span<const T>, int, Scaling&); \
  template void equilibrate(const Pattern&, std::span<const T>, bool, int, Scaling&, Scaling&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
