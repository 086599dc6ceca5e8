// Every form in which a caller may give a matrix and its right-hand sides.
#include <algorithm>
#include <numeric>

#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

/// A matrix in a caller's arrays, shuffled, with some entries split in two.
template <class T, class I>
struct Given {
  Given(const SparseMatrix<T>& a, Format format, Triangle triangle, int base)
      : pattern{format, a.rows, {}, {}, base, triangle} {
    Random random(5);
    std::vector<Triplet<T>> entries;
    changed(a, [&](Index i, Index j, T value) {
      if ((triangle == Triangle::lower && j > i) || (triangle == Triangle::upper && j < i)) return;
      if (random.below(3) == 0) entries.push_back({i, j, value /= 2});
      entries.push_back({i, j, value});
    });
    for (Index k = 1; k < std::ssize(entries); ++k) std::swap(entries[k], entries[random.below(k)]);
    if (format == Format::csr) std::ranges::stable_sort(entries, {}, &Triplet<T>::row);
    if (format == Format::csc) std::ranges::stable_sort(entries, {}, &Triplet<T>::column);
    for (const Triplet<T>& entry : entries) {
      rows.push_back(entry.row + base);
      columns.push_back(entry.column + base);
      values.push_back(entry.value);
    }
    if (format != Format::triplets) {
      std::vector<I>& lines = format == Format::csr ? rows : columns;
      std::vector<I> offsets(a.rows + 1);
      offsets[0] = base;
      for (const I line : lines) ++offsets[line - base + 1];
      std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
      lines = offsets;
    }
    pattern.rows = rows;
    pattern.columns = columns;
  }

  SparsePattern pattern;
  std::vector<I> rows;
  std::vector<I> columns;
  std::vector<T> values;
};

template <class I, class T>
void check_forms(const SparseMatrix<T>& a, Kind kind, Triangle triangle, int base) {
  for (const Format format : {Format::csr, Format::csc, Format::triplets}) {
    SCOPED_TRACE(static_cast<int>(format));
    Given<T, I> given(a, format, triangle, base);
    SparseSolver<T> solver({given.pattern, given.values}, tested(kind));
    EXPECT_EQ(solver.report().nonzeros, std::ssize(a.values));
    expect_solves(solver, a);
    for (T& value : given.values) value *= 3;
    solver.refactor(given.values);
    expect_solves(solver, changed(a, [](Index, Index, T& value) { value *= 3; }));
  }
}

TEST(InputForms, GeneralInEveryFormatBaseAndWidth) {
  const auto a = random_general<double>(30, 1);
  check_forms<std::int32_t>(a, Kind::automatic, Triangle::both, 1);
  check_forms<std::int64_t>(a, Kind::general, Triangle::both, 0);
}

TEST(InputForms, EitherTriangle) {
  const auto saddle = random_saddle_point<double>(20, 9, Symmetry::symmetric, 2);
  check_forms<std::int32_t>(saddle, Kind::automatic, Triangle::lower, 0);
  check_forms<std::int64_t>(saddle, Kind::general, Triangle::upper, 1);
  const auto hermitian = random_saddle_point<Complex>(20, 9, Symmetry::hermitian, 3);
  check_forms<std::int32_t>(hermitian, Kind::hermitian, Triangle::upper, 0);
  const auto symmetric = random_saddle_point<Complex>(20, 9, Symmetry::symmetric, 4);
  check_forms<std::int64_t>(symmetric, Kind::symmetric, Triangle::lower, 1);
  check_forms<std::int32_t>(random_spd<Complex>(25, 5), Kind::spd, Triangle::lower, 1);
}

TEST(InputForms, TheOtherTriangleIsIgnored) {
  const auto a = random_spd<double>(20, 1);
  const auto spoilt = changed(a, [](Index i, Index j, double& value) {
    if (j > i) value = std::nan("");
  });
  SparseView<double> view = view_of(spoilt);
  view.pattern.triangle = Triangle::lower;
  SparseSolver solver(view, tested());
  expect_solves(solver, a);
}

TEST(InputForms, NoRowsAndOneRow) {
  SparseSolver empty(SparseMatrix<double>{}, tested());
  EXPECT_TRUE(empty.solve(std::vector<double>{}).empty());
  EXPECT_EQ(empty.inertia(), Inertia{});
  EXPECT_EQ(empty.log_determinant().log_magnitude, 0);

  SparseSolver one(from_triplets<double>(1, {{0, 0, -4}}), tested());
  EXPECT_EQ(one.solve(std::vector{2.0}), std::vector{-0.5});
  EXPECT_EQ(one.inertia(), (Inertia{0, 1, 0}));
}

TEST(InputForms, DiagonalDenseDisconnectedAndArrowMatrices) {
  const Index n = effort(150, 20'000, 400'000);
  std::vector<std::pair<Index, Index>> pairs;
  std::vector<std::pair<Index, Index>> arrow;
  for (Index i = 0; i < n; ++i) {
    pairs.emplace_back(i, i ^ 1);
    arrow.insert(arrow.end(), {{i, 0}, {i, n / 2}});
  }
  for (const Pattern& pattern :
       {symmetrized(pattern_from_entries(n, {})), dense_pattern(70),
        symmetrized(pattern_from_entries(n, pairs)), symmetrized(pattern_from_entries(n, arrow))}) {
    for (const Symmetry symmetry : {Symmetry::symmetric, Symmetry::general}) {
      const auto a = random_matrix<double>(pattern, symmetry, Diagonal::mixed_signs, 3);
      SparseSolver solver(a, tested());
      expect_solves(solver, a);
      EXPECT_LE(solver.report().factor_nonzeros, pattern.size());
    }
  }
}

TEST(InputForms, ManyRightHandSidesWithStridesAndInPlace) {
  constexpr Index n = 40;
  constexpr Index count = 37;
  const auto a = random_general<double>(n, 4);
  SparseSolver solver(a, tested());
  const DenseMatrix<double> b = random_dense<double>(n, count, 1);

  DenseMatrix<double> x = b;
  solver.solve(x.view(), x.view());
  EXPECT_LE(backward_error(a, b.values, x.values), 1e-14);

  // b and x are the upper and lower rows of one array, with a row between them.
  constexpr Index stride = 2 * n + 1;
  std::vector<double> both(Offset{stride} * count, 9);
  for (Offset k = 0; k < count; ++k) std::copy_n(&b.values[k * n], n, &both[k * stride]);
  solver.solve({both.data(), n, count, stride}, {&both[n + 1], n, count, stride});
  for (Offset k = 0; k < count; ++k) {
    EXPECT_EQ(both[k * stride + n], 9);
    EXPECT_TRUE(std::equal(&x.values[k * n], &x.values[k * n] + n, &both[k * stride + n + 1]));
  }
}

TEST(InputForms, ZeroRightHandSide) {
  SparseSolver solver(random_general<double>(20, 1), tested());
  EXPECT_EQ(solver.solve(std::vector<double>(20)), std::vector<double>(20));
  EXPECT_EQ(solver.report().backward_error, 0);
}

TEST(InputForms, TheCallersPermutationIsUsed) {
  constexpr Index n = 30;
  std::vector<std::pair<Index, Index>> star;
  for (Index i = 0; i < n; ++i) star.emplace_back(i, 0);
  const auto a = random_matrix<double>(symmetrized(pattern_from_entries(n, star)),
                                       Symmetry::symmetric, Diagonal::positive, 1);
  Options options = tested();
  options.permutation.resize(n);
  std::iota(options.permutation.begin(), options.permutation.end(), 0);
  SparseSolver solver(a, options);
  EXPECT_EQ(solver.report().ordering, Ordering::given);
  EXPECT_EQ(solver.report().factor_nonzeros, n * (n + 1) / 2);
  expect_solves(solver, a);
}

}  // namespace
}  // namespace corbel::test
