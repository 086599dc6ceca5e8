#include "numeric/distributed/executor/scaling.hpp"

#include "numeric/cpu/equilibration.hpp"
#include "numeric/cpu/matrix.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/tasks.hpp"

namespace corbel::distributed {
namespace {

Scaling with_halo(const Cross& cross, const Scaling& own, bool symmetric) {
  Scaling all{Array<int>(cross.pattern->n), Array<int>(cross.pattern->n)};
  cross.owners.fetch(own.rows.data(), all.rows.data());
  if (symmetric) {
    all.columns = all.rows;
  } else {
    cross.owners.fetch(own.columns.data(), all.columns.data());
  }
  return all;
}

/// The largest exponent in each own row of the scaled matrix, and unless `symmetric` in each
/// column.
template <class T>
Scaling own_maxima(const Cross& cross, std::span<const T> values, const Scaling& scaling,
                   bool symmetric, int threads) {
  const Pattern& pattern = *cross.pattern;
  Scaling maxima{Array<int>(cross.own), Array<int>(cross.own, cpu::no_exponent)};
  const auto is_own = [&](Index i) {
    return i >= cross.first_own && i < cross.first_own + cross.own;
  };
  parallel_for(threads, pattern.n, cpu::row_grain, [&](Index i) {
    int most = cpu::no_exponent;
    for (Offset k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
      const Index j = pattern.columns[k];
      const int exponent = cpu::exponent_of(values[k]) + scaling.rows[i] + scaling.columns[j];
      most = std::max(most, exponent);
      if (!symmetric && is_own(j)) cpu::raise_to(maxima.columns[j - cross.first_own], exponent);
    }
    if (is_own(i)) maxima.rows[i - cross.first_own] = most;
  });
  return maxima;
}

}  // namespace

template <class T>
Scaling find_scaling(const comm::Group& group, const Cross& cross, std::span<const T> values,
                     Method method, const Scaling& start, int threads) {
  if (method == Method::cholesky) {
    Scaling local{Array<int>(cross.pattern->n), Array<int>(cross.pattern->n)};
    cpu::scale_diagonal(*cross.pattern, values, threads, local);
    local.rows.erase(local.rows.begin(), local.rows.begin() + cross.first_own);
    return with_halo(cross, local, true);
  }
  const bool symmetric = method != Method::lu;
  Scaling own = start;
  for (int sweep = 1;; ++sweep) {
    const Scaling maxima =
        own_maxima(cross, values, with_halo(cross, own, symmetric), symmetric, threads);
    int step = cpu::apply_steps(maxima.rows, own.rows);
    if (!symmetric) step = std::max(step, cpu::apply_steps(maxima.columns, own.columns));
    step = std::ranges::max(group.all_gather(step));
    if (cpu::is_last_sweep(sweep, step)) return with_halo(cross, own, symmetric);
  }
}

#define INSTANTIATE(T)                                                                        \
  template Scaling find_scaling(const comm::Group&, const Cross&, std::span<const T>, Method, \
                                const Scaling&, int);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::distributed
