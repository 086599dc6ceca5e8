// Mistakes are refused with a message that names the place and the likely cause.
#include <limits>

#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

using Indices = std::vector<int>;
constexpr Status invalid = Status::invalid_input;

testing::AssertionResult refuses(const SparsePattern& pattern,
                                 const std::vector<std::string_view>& phrases) {
  return fails(invalid, phrases, [&] { SparseSolver<double>(tested()).analyse({pattern}); });
}

template <class T>
testing::AssertionResult refuses(const SparseMatrix<T>& a, const Options& options,
                                 const std::vector<std::string_view>& phrases) {
  return fails(invalid, phrases, [&] { SparseSolver solver(a, options); });
}

TEST(BadInput, Offsets) {
  const Indices columns{0, 1, 2};
  EXPECT_TRUE(refuses({Format::csr, 3, Indices{0, 2, 1, 3}, columns}, {"fall", "row 1"}));
  EXPECT_TRUE(refuses({Format::csc, 3, columns, Indices{0, 2, 1, 3}}, {"fall", "column 1"}));
  EXPECT_TRUE(refuses({Format::csr, 3, Indices{1, 2, 3, 4}, columns}, {"set the base to 1"}));
  EXPECT_TRUE(refuses({Format::csr, 3, Indices{0, 1, 2, 3}, columns, 1}, {"set the base to 0"}));
  EXPECT_TRUE(refuses({Format::csr, 3, Indices{0, 1, 2, 9}, columns}, {"9 entries", "3 indices"}));
  EXPECT_TRUE(refuses({Format::csr, 3, Indices{0, 1, 2}, columns}, {"needs 4 offsets"}));
}

TEST(BadInput, IndicesAndShapes) {
  const Indices offsets{0, 1, 2, 3};
  const std::vector<std::int64_t> wide{0, (std::int64_t{1} << 32) + 1, 2};
  EXPECT_TRUE(refuses({Format::csr, 3, offsets, Indices{1, 2, 3}}, {"row 2", "base to 1"}));
  EXPECT_TRUE(refuses({Format::csr, 3, offsets, Indices{0, -7, 2}}, {"row 1", "-7"}));
  EXPECT_TRUE(refuses({Format::csr, 3, offsets, wide}, {"row 1", "4294967297"}));
  EXPECT_TRUE(refuses({Format::triplets, 3, Indices{1, 0}, Indices{1, 1}, 1}, {"base to 0"}));
  EXPECT_TRUE(refuses({Format::triplets, 3, offsets, Indices{0, 1, 2}}, {"csr or csc"}));
  EXPECT_TRUE(refuses({Format::triplets, -1}, {"-1 rows"}));
  EXPECT_TRUE(refuses({Format::triplets, std::int64_t{1} << 31}, {"2147483648 rows"}));
  EXPECT_TRUE(refuses({Format::triplets, 3, {}, {}, 2}, {"0 or 1"}));
  EXPECT_TRUE(refuses(SparseMatrix<double>{0, 3}, tested(), {"0 x 3", "square"}));
}

TEST(BadInput, Triangles) {
  EXPECT_TRUE(refuses({Format::triplets, 2, Indices{0, 0, 1}, Indices{0, 1, 1}, 0, Triangle::lower},
                      {"state the upper"}));
  const auto lower = from_triplets<double>(2, {{0, 0, 2}, {1, 0, 1}, {1, 1, 2}});
  EXPECT_TRUE(refuses(lower, tested(Kind::spd), {"row 1, column 0", "only one triangle"}));

  const auto a = random_spd<Complex>(5, 1);
  SparseView<Complex> view = view_of(a);
  view.pattern.triangle = Triangle::lower;
  EXPECT_TRUE(fails(invalid, {"conjugate"}, [&] { SparseSolver solver(view, tested()); }));
}

TEST(BadInput, ValuesThatBelieTheDeclaredKind) {
  const auto a = laplacian(4, 4, 1);
  const auto skewed = changed(a, [](Index i, Index j, double& value) {
    if (i == 6 && j == 5) value = -0.25;
  });
  EXPECT_TRUE(refuses(skewed, tested(Kind::symmetric), {"row 5, column 6", "-0.25"}));
  SparseSolver solver(a, tested(Kind::spd));
  EXPECT_TRUE(fails(invalid, {"row 5, column 6"}, [&] { solver.refactor(skewed.values); }));
  EXPECT_TRUE(
      refuses(from_triplets<Complex>(1, {{0, 0, {1, 1}}}), tested(Kind::hermitian), {"not real"}));
}

TEST(BadInput, NanAndInfinity) {
  const auto a = laplacian(4, 4, 1);
  SparseSolver solver(a, tested());
  for (const double bad : {std::nan(""), -std::numeric_limits<double>::infinity()}) {
    const auto spoilt = changed(a, [&](Index i, Index j, double& value) {
      if (i == 6 && j == 7) value = bad;
    });
    EXPECT_TRUE(refuses(spoilt, tested(), {"NaN or Inf", "row 6, column 7"}));
    EXPECT_TRUE(fails(invalid, {"row 6, column 7"}, [&] { solver.refactor(spoilt.values); }));
    std::vector<double> b(16, 1);
    EXPECT_TRUE(fails(invalid, {"no factors"}, [&] { b = solver.solve(b); }));

    solver.refactor(a.values);
    b[11] = bad;
    EXPECT_TRUE(fails(invalid, {"b holds", "row 11"}, [&] { b = solver.solve(b); }));
    expect_solves(solver, a);
  }
}

TEST(BadInput, OperandsAndOrderOfCalls) {
  const auto a = laplacian(2, 2, 1);
  std::vector<double> v(12, 1);
  SparseSolver<double> solver(tested());
  EXPECT_TRUE(fails(invalid, {"analyse"}, [&] { solver.factor(a.values); }));
  solver.analyse(a);
  EXPECT_TRUE(fails(invalid, {"factor"}, [&] { solver.solve({v.data(), 4}, {&v[4], 4}); }));
  EXPECT_TRUE(fails(invalid, {"12 entries", "3 values"}, [&] { solver.factor({v.data(), 3}); }));
  solver.factor(a.values);
  EXPECT_TRUE(fails(invalid, {"4 rows", "12 x 1"}, [&] { v = solver.solve(v); }));
  EXPECT_TRUE(fails(invalid, {"overlap"}, [&] { solver.solve({v.data(), 4}, {&v[2], 4}); }));
  EXPECT_TRUE(fails(invalid, {"null"}, [&] { solver.solve({nullptr, 4}, {v.data(), 4}); }));
  EXPECT_TRUE(fails(invalid, {"strides"}, [&] {
    solver.solve({v.data(), 4, 2, 1}, {v.data(), 4, 2, 1});
  }));
  SparseSolver general(random_general<double>(9, 1), tested());
  EXPECT_TRUE(fails(invalid, {"general"}, [&] { static_cast<void>(general.inertia()); }));
}

TEST(BadInput, Options) {
  const auto a = laplacian(3, 1, 1);
  EXPECT_TRUE(refuses(a, {.permutation = {0, 1}}, {"2 entries"}));
  EXPECT_TRUE(refuses(a, {.permutation = {0, 1, 1}}, {"repeat"}));
  EXPECT_TRUE(refuses(a, {.permutation = {1, 2, 3}}, {"out of range"}));
  EXPECT_TRUE(refuses(a, {.tolerance = std::nan("")}, {"tolerance"}));
  EXPECT_TRUE(refuses(a, {.pivot_threshold = 0.9}, {"pivot threshold"}));
  EXPECT_TRUE(refuses(a, {.singularity_threshold = -1}, {"singularity threshold"}));
  EXPECT_TRUE(refuses(a, {.regularization = {{1, -1}}}, {"2 signs"}));
  EXPECT_TRUE(refuses(a, {.threads = -2}, {"threads"}));
}

TEST(BadInput, ProblemsBeyondTheMemoryLimitNameTheirSize) {
  const auto a = laplacian(40, 40, 1);
  Options options = tested();
  options.memory_limit = 20 << 10;
  SparseSolver<double> solver(options);
  solver.analyse(a);
  EXPECT_GT(solver.report().predicted_bytes, options.memory_limit);
  EXPECT_TRUE(
      fails(Status::out_of_memory, {"needs", "limit is 20"}, [&] { solver.factor(a.values); }));
}

}  // namespace
}  // namespace corbel::test
