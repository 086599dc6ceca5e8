// One factorization and solve on a context of its own, checked against the matrix.
#pragma once

#include "numeric/cuda/factors.hpp"
#include "numeric/cuda/on_card.hpp"
#include "numeric/factored.hpp"

namespace corbel::test {

/// Levels take turns in the arena, and any two small fronts of a level get their own launch.
inline constexpr cuda::ScheduleLimits lowest_limits{.unshared_arena_bytes = 0, .crowd = 2};

template <class T>
class FactorRun {
 public:
  FactorRun(const SparseMatrix<T>& a, std::shared_ptr<const Structure> structure,
            const cuda::ScheduleLimits& limits = {})
      : a_(a),
        structure_(std::move(structure)),
        entries_(context_, entries_for(*structure_, a)),
        factors_(cuda::make_factors<T>(context_, structure_, limits)) {}

  FactorSummary factor(Method method, Pivoting pivoting) {
    return factors_->factor(entries_.data(), request_for<T>(method, pivoting));
  }

  /// Always of the same right-hand side. Expects a backward error of `allowance` epsilons at most.
  std::vector<T> solve(double allowance = without_growth) {
    const auto& order = structure_->row_order;
    const std::vector<T> b = multiply(a_, random_dense<T>(a_.rows, 1, 1)).values;
    std::vector<T> x(b.size());
    for (std::size_t k = 0; k < x.size(); ++k) x[k] = b[order[k]];
    const OnCard<T> on_card(context_, x);
    factors_->forward(on_card.data(), 1, Operation::none);
    factors_->backward(on_card.data(), 1, Operation::none);
    const std::vector<T> by_position = on_card.download();
    for (std::size_t k = 0; k < x.size(); ++k) x[order[k]] = by_position[k];
    EXPECT_LE(backward_error(a_, b, x), allowance * epsilon<T>);
    return x;
  }

 private:
  cuda::Context context_{{.threads = 2}};
  const SparseMatrix<T>& a_;
  std::shared_ptr<const Structure> structure_;
  OnCard<T> entries_;
  std::unique_ptr<Factors<T>> factors_;
};

/// A grid whose tree has levels of small fronts below fronts of several tiles.
template <class T>
class GridProblem {
 public:
  GridProblem(Method method, Pivoting pivoting)
      : method_(method),
        pivoting_(pivoting),
        a_(easy_matrix<T>(grid_pattern(10, 9, 8), method, 1)),
        structure_(
            structure_for(pattern_of(a_), method, {.ordering = Ordering::nested_dissection})) {}

  [[nodiscard]] const Structure& structure() const { return *structure_; }

  /// Checks it, too.
  std::vector<T> solution(const cuda::ScheduleLimits& limits = {}) const {
    FactorRun<T> run(a_, structure_, limits);
    EXPECT_EQ(run.factor(method_, pivoting_).pivoting, pivoting_);
    return run.solve();
  }

 private:
  Method method_;
  Pivoting pivoting_;
  SparseMatrix<T> a_;
  std::shared_ptr<const Structure> structure_;
};

/// [0 B'; B H] with a dense H, to be eliminated in that order. Every zero row is delayed to the
/// root, whose size doubles.
inline SparseMatrix<double> constraints_first(Method method) {
  constexpr Index half = 140;
  std::vector<std::pair<Index, Index>> entries;
  for (Index i = half; i < 2 * half; ++i) {
    entries.emplace_back(i, i - half);
    for (Index j = half; j < i; ++j) entries.emplace_back(i, j);
  }
  auto a = easy_matrix<double>(symmetrized(pattern_from_entries(2 * half, entries)), method, 2);
  change_entries(a, [](Index i, Index j, double& value) {
    if (std::min(i, j) < half) value = i == j ? 0 : 1;
  });
  return a;
}

inline std::shared_ptr<const Structure> in_natural_order(const Pattern& pattern, Method method) {
  const std::vector<Index> order = sequence(0, pattern.n);
  return structure_for(pattern, method, {.ordering = Ordering::given, .permutation = order});
}

}  // namespace corbel::test
