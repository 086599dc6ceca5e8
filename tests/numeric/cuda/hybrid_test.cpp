// Hybrid factors, from the smallest limit to one that holds everything.
#include "numeric/cuda/backend.hpp"
#include "numeric/cuda/hybrid/factors.hpp"
#include "numeric/factored.hpp"
#include "numeric/pivot.hpp"
#include "symbolic/device_memory.hpp"
#include "symbolic/schedule/hybrid_plan.hpp"

namespace corbel::test {
namespace {

/// The first of some rising limits under which the device keeps a slice's factors.
Offset mixed_limit(const Structure& structure, int scalar_bytes) {
  Offset limit = smallest_hybrid_bytes(structure, scalar_bytes);
  while (schedule::plan_hybrid(structure, scalar_bytes, limit).resident_bytes == 0)
    limit += limit / 64;
  return limit;
}

template <class T, Offset (*limit)(const Structure&, int) = smallest_hybrid_bytes>
std::unique_ptr<Factors<T>> make_hybrid(std::shared_ptr<const Structure> structure) {
  return cuda::make_hybrid_factors<T>(backend::context(), structure, limit(*structure, sizeof(T)));
}

/// A mesh whose last rows are all coupled, which makes a front of several block columns.
Pattern grid() {
  constexpr Index coupled = 210;
  const Pattern mesh = backend::is_emulated() ? grid_pattern(7, 7, 12) : grid_pattern(24, 23, 22);
  std::vector<std::pair<Index, Index>> entries;
  for (Index i = 0; i < mesh.n; ++i) {
    for (Offset k = mesh.starts[i]; k < mesh.starts[i + 1]; ++k) {
      entries.emplace_back(i, mesh.columns[k]);
    }
    for (Index j = mesh.n - coupled; j < i; ++j) entries.emplace_back(i, j);
  }
  return symmetrized(pattern_from_entries(mesh.n, entries));
}

TEST(HybridFactors, TheGridReachesEveryPlaceAndPanels) {
  const auto structure =
      structure_for(grid(), Method::lu, {.ordering = Ordering::nested_dissection});
  const auto tight = schedule::plan_hybrid(*structure, 8, smallest_hybrid_bytes(*structure, 8));
  EXPECT_GT(tight.host_workspace_bytes, 0);
  EXPECT_TRUE(std::ranges::any_of(tight.slices, [&](const schedule::Slice& slice) {
    return schedule::Piece(*structure, slice, slice.first_front).skipped > 0;
  }));
  const auto loose = schedule::plan_hybrid(*structure, 8, mixed_limit(*structure, 8));
  EXPECT_GT(loose.resident_bytes, 0);
  EXPECT_GT(loose.host_image_bytes, 0);
  EXPECT_FALSE(std::ranges::all_of(loose.waiting, &schedule::WaitingBlock::is_on_host));
}

TEST(HybridFactors, SolveAndAgreeWithOrdinaryOnes) {
  for_each_affordable_method([]<class T>(T, Method method) {
    const auto a = easy_matrix<T>(grid(), method, 1);
    const Index border = method == Method::ldlt ? 0 : 70;
    const auto factor = [&](auto make) {
      return Factored<T>(a, method, Pivoting::local, border, Ordering::nested_dissection, make);
    };
    const Factored<T> ordinary = factor(backend::make_factors<T>);
    const Determinant expected = ordinary.factors->determinant();
    for (const auto make : {make_hybrid<T>, make_hybrid<T, mixed_limit>}) {
      Factored<T> hybrid = factor(make);
      if (has_inertia<T>(method)) {
        EXPECT_EQ(hybrid.summary.negative, ordinary.summary.negative);
      }
      const Determinant found = hybrid.factors->determinant();
      EXPECT_NEAR(found.log_magnitude, expected.log_magnitude, a.rows * epsilon<T>);
      EXPECT_NEAR(std::abs(found.phase - expected.phase), 0, a.rows * epsilon<T>);
      // With a border, these solve with the update block too.
      expect_solves(hybrid, a, 1, Operation::none);
      expect_solves(hybrid, a, 16,
                    is_complex<T> ? Operation::conjugate_transpose : Operation::transpose);
    }
  });
}

TEST(HybridFactors, RefactorToTheSameBitsEvenAfterReleasingTheirWorkspace) {
  const auto a = easy_matrix<double>(grid(), Method::ldlt, 2);
  const auto b = random_dense<double>(a.rows, 2, 3);
  Factored<double> hybrid(a, Method::ldlt, Pivoting::local, 9, Ordering::nested_dissection,
                          make_hybrid<double>);
  const std::vector<double> x = hybrid.solve(b).values;
  hybrid.factors->release_update_block();
  EXPECT_THROW((void)hybrid.factors->update_block(), InputError);
  EXPECT_EQ(hybrid.solve(b).values, x);
  hybrid.refactor(a);
  EXPECT_EQ(hybrid.solve(b).values, x);
}

TEST(HybridFactors, TakeForestsWholeBordersAndDenseMatrices) {
  for (const auto& [pattern, border] :
       {std::pair(grid_pattern(1, 1), 0),
        std::pair(
            pattern_from_entries(3, std::vector<std::pair<Index, Index>>{{0, 0}, {1, 1}, {2, 2}}),
            0),
        std::pair(grid_pattern(4, 4), 16), std::pair(dense_pattern(200), 0)}) {
    const auto a = easy_matrix<double>(pattern, Method::lu, 4);
    Factored<double> hybrid(a, Method::lu, Pivoting::local, border, Ordering::automatic,
                            make_hybrid<double>);
    expect_solves(hybrid, a, 2, Operation::none);
  }
}

TEST(HybridFactors, CholeskyNamesAFailureInALaterPanel) {
  auto a = easy_matrix<double>(dense_pattern(200), Method::cholesky, 5);
  change_entries(
      a, [](Index i, Index j, double& value) { value = i == 150 && j == 150 ? -1 : value; });
  const Factored<double> hybrid(a, Method::cholesky, Pivoting::local, 0, Ordering::given,
                                make_hybrid<double>);
  EXPECT_EQ(hybrid.structure->row_order[hybrid.summary.failed_position], 150);
}

TEST(HybridFactors, EveryLimitFromTheSmallestOnIsKept) {
  for (const Pattern& pattern : {grid_pattern(16, 15, 14), grid_pattern(90, 80)}) {
    const auto structure = structure_for(pattern, Method::cholesky);
    const Offset least = smallest_hybrid_bytes(*structure, 8);
    const Offset whole = predict_gpu_factor_bytes(*structure, 8);
    EXPECT_LT(least, whole / 2);
    EXPECT_THROW(cuda::make_hybrid_factors<double>(backend::context(), structure, least - 1),
                 MemoryError);
    for (Offset limit = least; limit < 2 * whole; limit += limit / 4) {
      const schedule::HybridPlan plan = schedule::plan_hybrid(*structure, 8, limit);
      EXPECT_LE(plan.device_bytes(), limit);
      EXPECT_LE(plan.allocated_bytes() + plan.host_bytes() / 512, limit);  // for page tables
      EXPECT_NO_THROW(cuda::make_hybrid_factors<double>(backend::context(), structure, limit));
    }
    EXPECT_EQ(predict_hybrid_bytes(*structure, 8, 2 * whole).host, 0);
  }
}

}  // namespace
}  // namespace corbel::test
