// The stencils against their definitions by dense Kronecker products.
#include <algorithm>
#include <numbers>

#include "io/files.hpp"
#include "models/model_rows.hpp"

namespace corbel::test {
namespace {

Rows tridiagonal(std::size_t k, Complex below, Complex middle, Complex above) {
  Rows a(k, std::vector<Complex>(k));
  for (std::size_t i = 0; i < k; ++i) {
    a[i][i] = middle;
    if (i > 0) a[i][i - 1] = below;
    if (i > 0) a[i - 1][i] = above;
  }
  return a;
}

Rows identity(std::size_t n, Complex times = 1) { return tridiagonal(n, 0, times, 0); }

Rows kronecker(const Rows& a, const Rows& b) {
  const std::size_t m = b.size();
  Rows c = identity(a.size() * m);
  for (std::size_t i = 0; i < c.size(); ++i) {
    for (std::size_t j = 0; j < c.size(); ++j) c[i][j] = a[i / m][j / m] * b[i % m][j % m];
  }
  return c;
}

Rows add(Rows a, const Rows& b, double times = 1) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < a.size(); ++j) a[i][j] += times * b[i][j];
  }
  return a;
}

Rows sum_over_axes(const Rows& line, int axes) {
  if (axes == 1) return line;
  const Rows rest = sum_over_axes(line, axes - 1);
  return add(kronecker(identity(line.size()), rest), kronecker(line, identity(rest.size())));
}

Rows elements(std::size_t k, int axes, std::size_t unknowns) {
  const Rows line = tridiagonal(k, 1, 1, 1);
  const Rows near = kronecker(kronecker(line, line), axes == 3 ? line : identity(1));
  return kronecker(add(identity(near.size(), axes == 3 ? 27 : 9), near, -1),
                   add(identity(unknowns), Rows(unknowns, std::vector<Complex>(unknowns, 0.25))));
}

void expect_model(const std::string& family, std::size_t k, const Rows& expected) {
  const std::string name = family + '-' + std::to_string(k);
  EXPECT_TRUE(rows_of(any_model_problem(name)) == expected) << name;
  const auto a = model_problem<std::complex<float>>(name);
  EXPECT_EQ(std::ranges::count(a.values, 0.0F), 0) << name;
  for (std::int64_t i = 0; i < a.rows; ++i) {
    const auto last = a.indices.begin() + a.offsets[i + 1];
    ASSERT_EQ(std::adjacent_find(a.indices.begin() + a.offsets[i], last, std::greater_equal{}),
              last)
        << name;
  }
}

TEST(ModelProblem, MatchesItsDefinition) {
  constexpr double wave_number = 2 * std::numbers::pi / 10;
  for (const std::size_t k : {1, 2, 4}) {
    const Rows line = tridiagonal(k, -1, 2, -1);
    const Rows laplacian = sum_over_axes(line, 3);
    const std::size_t n = laplacian.size();
    expect_model("poisson2d", k, sum_over_axes(line, 2));
    expect_model("poisson3d", k, laplacian);
    expect_model("solid3d", k, elements(k, 3, 3));
    expect_model("blocks2d", k, elements(k, 2, 22));
    expect_model("convection3d", k, sum_over_axes(tridiagonal(k, -1.6, 2, -0.4), 3));
    expect_model("helmholtz3d", k,
                 add(laplacian, identity(n, {1, 0.01}), -wave_number * wave_number));
    expect_model("kkt3d", k,
                 add(kronecker({{1e-3, 0, 0}, {0, 1e-2, -1}, {0, -1, 0}}, identity(n)),
                     kronecker({{0, 0, 1}, {0, 0, 0}, {1, 0, 0}}, laplacian)));
  }
}

TEST(ModelProblem, RangesOfRowsMakeUpTheWhole) {
  for (const char* name : {"kkt3d-3", "blocks2d-3", "poisson2d-2"}) {
    const SparseMatrix<double> whole = model_problem<double>(name);
    constexpr int parts = 5;
    SparseMatrix<double> joined;
    for (int part = 0; part < parts; ++part) {
      const auto [rows, first, all_entries] = models::model_rows<double>(name, part, parts);
      EXPECT_EQ(first, joined.rows);
      EXPECT_EQ(rows.columns, whole.columns);
      EXPECT_EQ(all_entries, std::ssize(whole.values));
      for (Offset i = 1; i <= rows.rows; ++i) {
        joined.offsets.push_back(std::ssize(joined.values) + rows.offsets[i]);
      }
      joined.rows += rows.rows;
      joined.indices.insert(joined.indices.end(), rows.indices.begin(), rows.indices.end());
      joined.values.insert(joined.values.end(), rows.values.begin(), rows.values.end());
    }
    EXPECT_EQ(joined.offsets, whole.offsets) << name;
    EXPECT_EQ(joined.indices, whole.indices) << name;
    EXPECT_EQ(joined.values, whole.values) << name;
  }
}

TEST(ModelProblem, RefusesBadNamesAndSizes) {
  const auto making = [](const char* name) { return [=] { model_problem<double>(name); }; };
  expect_error(making("poisson4d-3"), "families poisson2d, poisson3d");
  for (const char* name : {"kkt3d", "kkt3d-", "kkt3d-0", "kkt3d--3", "kkt3d-1e2", "kkt3d-3x"}) {
    expect_error(making(name), "grid points a side");
  }
  expect_error(making("helmholtz3d-2"), "is complex");
  expect_error(making("poisson3d-99999999999999999999"), "the limit is 2147483647 rows");
  expect_error(making("blocks2d-9800"), "needs 4.6 TiB", Status::out_of_memory);
}

}  // namespace
}  // namespace corbel::test
