// What every implementation of Factors must do.
#include <algorithm>

#include "numeric/factored.hpp"

namespace corbel::test {
namespace {

using FactorsContract = BackendTest;

template <class T>
void expect_invariants(const Factored<T>& factored, const SparseMatrix<T>& a) {
  const auto dense = to_dense(a);
  const auto expected = dense_determinant(dense);
  const Determinant found = factored.factors->determinant();
  const double tolerance = 1e3 * static_cast<double>(a.rows) * epsilon<T>;
  EXPECT_NEAR(found.log_magnitude, expected.log_magnitude, tolerance);
  EXPECT_LE(std::abs(found.phase - expected.sign), tolerance);
  if (has_inertia<T>(factored.request.method)) {
    EXPECT_EQ(factored.summary.negative, dense_inertia(dense).negative);
  }
  EXPECT_EQ(factored.summary.failed_position, none);
  EXPECT_EQ(factored.summary.null, 0);
  EXPECT_EQ(factored.summary.perturbed, 0);
}

/// Dense blocks of `size` rows, each coupled to every `step`-th row of a dense last block.
Pattern arrow_pattern(Index blocks, Index size, Index tip, Index step) {
  const Index inner = blocks * size;
  std::vector<std::pair<Index, Index>> entries;
  for (Index i = 0; i < inner + tip; ++i) {
    for (Index j = i < inner ? i - i % size : inner; j < i; ++j) entries.emplace_back(i, j);
    for (Index j = i / size % step; i < inner && j < tip; j += step) {
      entries.emplace_back(i, inner + j);
    }
  }
  return symmetrized(pattern_from_entries(inner + tip, entries));
}

TEST_F(FactorsContract, SolvesEveryOperationAndVectorCount) {
  for_each_affordable_method([]<class T>(T, Method method) {
    const auto a = easy_matrix<T>(random_pattern(150, 4, 1, method != Method::lu), method, 2);
    for (const Pivoting pivoting : all_pivotings) {
      Factored<T> factored(a, method, pivoting);
      expect_invariants(factored, a);
      EXPECT_EQ(factored.summary.delayed, 0);
      for (const Operation operation : all_operations) {
        for (const int count : {1, 3, 16}) expect_solves(factored, a, count, operation);
      }
    }
  });
}

TEST_F(FactorsContract, HandlesFrontsAroundEveryTileEdge) {
  const std::vector<Index> edges{1,  2,  7,  8,  9,   15,  16,  17,  31,  32,
                                 33, 63, 64, 65, 127, 128, 129, 191, 192, 193};
  std::size_t turn = 0;
  for_each_affordable_method([&]<class T>(T, Method method) {
    // Double meets every size with each method; the other types share them out.
    const std::size_t step = std::is_same_v<T, double> ? 1 : 3;
    for (std::size_t k = ++turn % step; k < edges.size(); k += step) {
      const Index pivots = edges[k];
      const Index updates = edges[(7 * k + turn) % edges.size()];
      SCOPED_TRACE(std::to_string(pivots) + " pivots, updates " + std::to_string(updates));
      const auto a = easy_matrix<T>(dense_pattern(pivots + updates), method, k);
      Factored<T> factored(a, method, all_pivotings[(k + turn) % 2], updates);
      EXPECT_LE(relative_difference(factored.schur.values,
                                    dense_schur_complement(to_dense(a), updates).values),
                without_growth * epsilon<T>);
      expect_solves(factored, a, k % 2 == 0 ? 1 : 5, all_operations[(k / step) % 3]);
    }
  });
}

TEST_F(FactorsContract, AssemblesLargeAndManyChildren) {
  for_each_affordable_method([]<class T>(T, Method method) {
    for (const Pattern& pattern : {arrow_pattern(3, 70, 140, 2), arrow_pattern(200, 2, 40, 7)}) {
      const auto a = easy_matrix<T>(pattern, method, 3);
      for (const Pivoting pivoting : all_pivotings) {
        Factored<T> factored(a, method, pivoting, 0, Ordering::given);
        expect_solves(factored, a, 1, Operation::none);
        expect_solves(factored, a, 3, Operation::transpose);
      }
    }
  });
}

TEST_F(FactorsContract, HandlesTrivialAndDisconnectedMatrices) {
  for_each_method([]<class T>(T, Method method) {
    for (const Pattern& pattern : {dense_pattern(1), arrow_pattern(20, 1, 0, 1),
                                   arrow_pattern(4, 9, 0, 1), grid_pattern(90, 1)}) {
      const auto a = easy_matrix<T>(pattern, method, 4);
      Factored<T> factored(a, method, Pivoting::local);
      expect_invariants(factored, a);
      expect_solves(factored, a, 2, Operation::none);
    }
  });
}

TEST_F(FactorsContract, LeavesAWholeBorderAsItIs) {
  for_each_method([]<class T>(T, Method method) {
    const auto a = easy_matrix<T>(grid_pattern(3, 4), method, 5);
    Factored<T> factored(a, method, Pivoting::local, 12);
    EXPECT_EQ(factored.schur.values, to_dense(a).values);
    expect_solves(factored, a, 3, Operation::conjugate_transpose);
  });
}

TEST_F(FactorsContract, PivotsInsideABlock) {
  for_each_method([]<class T>(T, Method method) {
    if (method == Method::cholesky) return;
    for (const Index n : {2, 13, 64}) {
      const auto a = random_matrix<T>(dense_pattern(n), symmetry_for(method), Diagonal::zero, n);
      for (const Pivoting pivoting : all_pivotings) {
        Factored<T> factored(a, method, pivoting);
        expect_invariants(factored, a);
        for (const Operation operation : all_operations) {
          expect_solves(factored, a, 3, operation, with_growth);
        }
      }
    }
  });
}

TEST_F(FactorsContract, DelaysColumnsThatHaveNoPivot) {
  for_each_affordable_method([]<class T>(T, Method method) {
    if (method == Method::cholesky) return;
    // The two leading blocks are zero, so nothing can be eliminated below the root.
    auto a =
        random_matrix<T>(arrow_pattern(2, 40, 150, 2), symmetry_for(method), Diagonal::zero, 6);
    change_entries(a, [](Index i, Index j, T& value) {
      if (i < 80 && j < 80) value = 0;
    });
    Factored<T> factored(a, method, Pivoting::delayed, 0, Ordering::given);
    EXPECT_EQ(factored.summary.pivoting, Pivoting::delayed);
    EXPECT_GE(factored.summary.delayed, 40);
    EXPECT_LE(factored.summary.delayed, 80);
    expect_invariants(factored, a);
    for (const Operation operation : all_operations) {
      for (const int count : {1, 16}) expect_solves(factored, a, count, operation, with_growth);
    }
  });
}

TEST_F(FactorsContract, PivotsSparseMatricesWithWeakDiagonals) {
  for_each_affordable_method([]<class T>(T, Method method) {
    if (method == Method::cholesky) return;
    const Symmetry symmetry = symmetry_for(method);
    for (const auto& a : {random_saddle_point<T>(120, 90, symmetry, 8),
                          random_matrix<T>(grid_pattern(6, 6, 6), symmetry, Diagonal::zero, 9),
                          random_matrix<T>(grid_pattern(15, 14), symmetry, Diagonal::random, 10)}) {
      Factored<T> factored(a, method, Pivoting::delayed);
      expect_invariants(factored, a);
      for (const Operation operation : all_operations) {
        expect_solves(factored, a, 3, operation, with_growth);
      }
    }
  });
}

TEST_F(FactorsContract, EliminatesColumnsDelayedToTheBorder) {
  for_each_method([]<class T>(T, Method method) {
    if (method == Method::cholesky) return;
    auto a = easy_matrix<T>(arrow_pattern(2, 20, 30, 1), method, 11);
    change_entries(a, [](Index i, Index j, T& value) {
      if (i < 40 && j < 40) value /= 1024;
    });
    Factored<T> factored(a, method, Pivoting::delayed, 30);
    EXPECT_EQ(factored.summary.null, 0);
    EXPECT_LE(
        relative_difference(factored.schur.values, dense_schur_complement(to_dense(a), 30).values),
        with_growth * epsilon<T>);
    expect_solves(factored, a, 3, Operation::none, with_growth);
    expect_solves(factored, a, 1, Operation::transpose, with_growth);
  });
}

/// The pivots that were taken and the update block together have the matrix's invariants.
template <class T>
void expect_invariants_with_update_block(const Factored<T>& factored, const SparseMatrix<T>& a) {
  const auto whole = dense_determinant(to_dense(a));
  const auto rest = dense_determinant(factored.schur);
  const Determinant found = factored.factors->determinant();
  const double tolerance = 1e3 * static_cast<double>(a.rows) * epsilon<T>;
  EXPECT_NEAR(found.log_magnitude + rest.log_magnitude, whole.log_magnitude, tolerance);
  EXPECT_LE(std::abs(found.phase * rest.sign - whole.sign), tolerance);
  if (!has_inertia<T>(factored.request.method)) return;
  EXPECT_EQ(factored.summary.negative + dense_inertia(factored.schur).negative,
            dense_inertia(to_dense(a)).negative);
}

TEST_F(FactorsContract, DelaysColumnsPastTheBorderOnRequest) {
  for_each_affordable_method([]<class T>(T, Method method) {
    if (method == Method::cholesky) return;
    // Every fifth column has entries only in the border. For LU, other rows than those do.
    auto a =
        random_matrix<T>(arrow_pattern(2, 35, 30, 1), symmetry_for(method), Diagonal::random, 8);
    const Index empty_row = method == Method::lu ? 1 : 0;
    change_entries(a, [&](Index i, Index j, T& value) {
      if (i < 70 && j < 70 && (i % 5 == empty_row || j % 5 == 0)) value = 0;
    });
    Factored<T> factored(a, method, Pivoting::delayed, 30);
    EXPECT_EQ(factored.postponed.size(), 0);
    factored.request.delay_past_border = true;
    factored.refactor(a);
    EXPECT_GE(factored.postponed.size(), 14);
    EXPECT_LT(factored.postponed.size(), 35);
    EXPECT_EQ(factored.postponed.rows != factored.postponed.columns, method == Method::lu);
    EXPECT_EQ(factored.summary.null, 0);
    expect_invariants_with_update_block(factored, a);
    for (const Operation operation : all_operations) {
      for (const int count : {1, 3}) expect_solves(factored, a, count, operation, with_growth);
    }

    const auto easy = easy_matrix<T>(pattern_of(a), method, 9);
    factored.refactor(easy);
    EXPECT_EQ(factored.postponed.size(), 0);
    expect_solves(factored, easy, 2, Operation::none);
  });
}

TEST_F(FactorsContract, HandsOverTheUpdateBlockInStripsAndSolvesWithoutIt) {
  for (const Method method : {Method::ldlt, Method::lu}) {
    // Nothing before the border can be eliminated, so the update block is the whole matrix.
    auto a = random_matrix<double>(arrow_pattern(1, 6, 20, 1), symmetry_for(method),
                                   Diagonal::random, 10);
    change_entries(a, [](Index i, Index j, double& value) { value *= i < 6 && j < 6 ? 1e-6 : 1; });
    Factored<double> factored(a, method, Pivoting::delayed, 20);
    factored.request.delay_past_border = true;
    factored.refactor(a);
    ASSERT_EQ(factored.postponed.size(), 6);

    constexpr Index order = 26;
    constexpr Index first = 4;
    std::vector<double> strip(std::size_t{5} * order);
    const Storage memory = backend::upload(strip.data(), strip.size() * sizeof(double));
    factored.factors->copy_update_columns(first, 5, static_cast<double*>(memory.get()));
    backend::download(strip.data(), memory.get(), strip.size() * sizeof(double));
    for (Index k = 0; k < std::ssize(strip); ++k) {
      if (method != Method::lu && k % order < first + k / order) continue;
      EXPECT_EQ(strip[k], factored.schur.values[first * order + k]);
    }
    factored.factors->release_update_block();
    expect_solves(factored, a, 2, Operation::transpose, with_growth);
    factored.refactor(a);
    expect_solves(factored, a, 1, Operation::none, with_growth);
  }
}

TEST_F(FactorsContract, DropsNullPivots) {
  for_each_method([]<class T>(T, Method method) {
    if (method == Method::cholesky) return;
    // Three rows and three columns vanish; for LU they are not the same ones.
    auto a = easy_matrix<T>(grid_pattern(12, 10), method, 12);
    const Index offset = method == Method::lu ? 1 : 0;
    change_entries(a, [&](Index i, Index j, T& value) {
      if (i % 40 == 17 || j % 40 == 17 + offset) value = 0;
    });
    Factored<T> factored(a, method, Pivoting::delayed);
    EXPECT_EQ(factored.summary.null, 3);
    if (has_inertia<T>(method)) {
      EXPECT_EQ(factored.summary.negative, dense_inertia(to_dense(a)).negative);
    }
    for (const Operation operation : all_operations) {
      expect_solves(factored, a, 1, operation, with_growth);
    }
    EXPECT_EQ(factored.solve(random_dense<T>(120, 1, 13)).values[17 + offset], T(0));
  });
}

TEST_F(FactorsContract, FindsTheRankOfADenseMatrix) {
  for_each_method([]<class T>(T, Method method) {
    if (method == Method::cholesky) return;
    // Each of the last 50 rows and columns repeats one of the first 30.
    auto a = easy_matrix<T>(dense_pattern(80), method, 14);
    const auto core = to_dense(easy_matrix<T>(dense_pattern(30), method, 15)).values;
    change_entries(a, [&](Index i, Index j, T& value) { value = core[i % 30 + j % 30 * 30]; });
    Factored<T> factored(a, method, Pivoting::delayed);
    factored.request.negligible = 1e4 * epsilon<T>;
    factored.refactor(a);
    EXPECT_EQ(factored.summary.null, 50);
    EXPECT_GT(factored.summary.smallest_pivot, 1);
    expect_solves(factored, a, 3, Operation::none, with_growth);
  });
}

TEST_F(FactorsContract, LocalPivotingOwnsUpToAZeroPivot) {
  for_each_method([]<class T>(T, Method method) {
    if (method == Method::cholesky) return;
    const auto a = from_triplets<T>(3, {{0, 0, T(1)}, {1, 1, T(0)}, {2, 2, T(-2)}});
    const FactorSummary summary = Factored<T>(a, method, Pivoting::local).summary;
    EXPECT_EQ(summary.pivoting == Pivoting::local ? summary.perturbed : summary.null, 1);
    EXPECT_EQ(summary.smallest_pivot, summary.pivoting == Pivoting::local ? 0 : 1);
    EXPECT_GE(summary.growth, 1);
    EXPECT_LE(summary.growth, 4);
  });
}

TEST_F(FactorsContract, CholeskyNamesTheFirstFailureAndRecovers) {
  for_each_scalar([]<class T>(T) {
    const auto good = easy_matrix<T>(grid_pattern(16, 15), Method::cholesky, 16);
    auto bad = good;
    change_entries(bad, [](Index i, Index j, T& value) {
      if (i == j && i % 70 == 33) value = -value;
    });
    Factored<T> factored(bad, Method::cholesky, Pivoting::local);
    const auto& order = factored.structure->row_order;
    const auto first =
        std::find_if(order.begin(), order.end(), [](Index i) { return i % 70 == 33; });
    EXPECT_EQ(factored.summary.failed_position, first - order.begin());
    factored.refactor(good);
    EXPECT_EQ(factored.summary.failed_position, none);
    expect_solves(factored, good, 1, Operation::none);
  });
}

TEST_F(FactorsContract, ReportsNanAsInfiniteGrowthOrFailure) {
  for_each_method([]<class T>(T, Method method) {
    auto a = easy_matrix<T>(grid_pattern(9, 9), method, 17);
    change_entries(a, [](Index i, Index j, T& value) {
      if (i + j == 81) value = std::numeric_limits<RealOf<T>>::quiet_NaN();
    });
    for (const Pivoting pivoting : all_pivotings) {
      const FactorSummary summary = Factored<T>(a, method, pivoting).summary;
      EXPECT_TRUE(std::isinf(summary.growth) || summary.failed_position != none);
    }
  });
}

TEST_F(FactorsContract, RefactorsToTheSameBits) {
  for_each_affordable_method([]<class T>(T, Method method) {
    const Pattern pattern = grid_pattern(8, 7, 6);
    const auto b = random_dense<T>(pattern.n, 3, 18);
    const auto first = easy_matrix<T>(pattern, method, 19);
    for (const Pivoting pivoting : all_pivotings) {
      const bool hard = pivoting == Pivoting::delayed && method != Method::cholesky;
      const auto second = hard ? random_matrix<T>(pattern, symmetry_for(method), Diagonal::zero, 20)
                               : easy_matrix<T>(pattern, method, 20);
      Factored<T> factored(first, method, pivoting);
      const auto x = factored.solve(b).values;
      factored.refactor(second);
      expect_solves(factored, second, 1, Operation::none, with_growth);
      EXPECT_EQ(factored.solve(b).values, Factored<T>(second, method, pivoting).solve(b).values);
      factored.refactor(first);
      EXPECT_EQ(factored.solve(b).values, x);
    }
  });
}

/// An arrow of two blocks is cut in two: each half has one block, and the tip as its border.
template <class T>
void expect_halves_solve_the_whole(Method method, Operation operation) {
  constexpr Index size = 70;
  constexpr Index tip = 45;
  constexpr Index n = 2 * size + tip;
  const auto whole = easy_matrix<T>(arrow_pattern(2, size, tip, 3), method, 21);
  const auto b = random_dense<T>(n, 1, 22);
  auto tip_matrix = DenseMatrix<T>{tip, tip, std::vector<T>(tip * tip)};
  auto tip_b = DenseMatrix<T>{tip, 1, {b.values.end() - tip, b.values.end()}};
  std::vector<Factored<T>> halves;
  std::vector<DenseMatrix<T>> swept;
  for (const Index start : {0, size}) {
    const auto local = [&](Index i) { return i >= 2 * size ? i - size : i - start; };
    std::vector<Triplet<T>> entries;
    auto copy = whole;
    change_entries(copy, [&](Index i, Index j, T& value) {
      const Index owner = std::min(i, j) >= 2 * size ? 0 : std::min(i, j) / size * size;
      if (owner == start) entries.push_back({local(i), local(j), value});
    });
    Factored<T>& half =
        halves.emplace_back(from_triplets(size + tip, entries), method, Pivoting::local, tip);
    DenseMatrix<T> part{size + tip, 1, std::vector<T>(size + tip)};
    std::copy_n(b.values.begin() + start, size, part.values.begin());
    swept.push_back(half.forward(part, operation));
    for (Index k = 0; k < tip * tip; ++k) tip_matrix.values[k] += half.schur.values[k];
    for (Index k = 0; k < tip; ++k) tip_b.values[k] += swept.back().values[size + k];
  }
  const auto tip_x = dense_solve(tip_matrix, tip_b, operation);
  std::vector<T> x;
  for (const int k : {0, 1}) {
    halves[k].set_border(swept[k], tip_x);
    const auto part = halves[k].backward(swept[k], operation).values;
    x.insert(x.end(), part.begin(), part.end() - (k == 0 ? tip : 0));
  }
  EXPECT_LE(relative_difference(x, dense_solve(to_dense(whole), b, operation).values),
            without_growth * epsilon<T>);
}

TEST_F(FactorsContract, TwoSubtreesAndADenseTopSolveTheWhole) {
  for_each_affordable_method([]<class T>(T, Method method) {
    for (const Operation operation : all_operations) {
      expect_halves_solve_the_whole<T>(method, operation);
    }
  });
}

}  // namespace
}  // namespace corbel::test
