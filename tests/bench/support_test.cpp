// The benchmarks' own arithmetic, against figures worked out on paper.
#include <corbel/io.hpp>

#include <cmath>
#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>

#include "accuracy.hpp"
#include "problem.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

/// [1e20 0; 1 3]
SparseMatrix<double> badly_scaled() { return {2, 2, {0, 1, 3}, {0, 0, 1}, {1e20, 1, 3}}; }

TEST(BenchAccuracy, AHugeRowDoesNotHideAnother) {
  const std::vector<double> b{1e20, 4};
  const std::vector<double> right{1, 1};
  const std::vector<double> wrong{1, 0};
  EXPECT_EQ(backward_error(badly_scaled(), b.data(), right.data()), 0);
  EXPECT_EQ(backward_error(badly_scaled(), b.data(), wrong.data()), 3.0 / 8);
}

TEST(BenchAccuracy, NanIsAnInfiniteErrorAndZeroOverZeroIsNone) {
  const std::vector<double> zero{0, 0};
  const std::vector<double> spoiled{NAN, 1};
  EXPECT_EQ(backward_error(badly_scaled(), zero.data(), zero.data()), 0);
  EXPECT_EQ(backward_error(badly_scaled(), zero.data(), spoiled.data()), INFINITY);
}

TEST(BenchProblem, FindsTheKindAndScalarTypeOfEachModel) {
  EXPECT_EQ(load_problem("model:poisson2d-4").kind, Kind::spd);
  EXPECT_EQ(load_problem("model:poisson2d-4", /*indefinite=*/true).kind, Kind::symmetric);
  EXPECT_EQ(load_problem("model:kkt3d-3").kind, Kind::symmetric);
  EXPECT_EQ(load_problem("model:convection3d-3").kind, Kind::general);
  const Problem helmholtz = load_problem("model:helmholtz3d-3");
  EXPECT_EQ(helmholtz.kind, Kind::symmetric);
  EXPECT_TRUE(std::holds_alternative<SparseMatrix<std::complex<double>>>(helmholtz.matrix));
}

TEST(BenchProblem, AManifestOverrulesAPositiveDiagonal) {
  const auto folder = std::filesystem::path(testing::TempDir()) / "corbel_bench_manifest";
  std::filesystem::create_directories(folder / "class");
  for (const char* name : {"class/listed.mtx", "class/unlisted.mtx"}) {
    std::ofstream(folder / name)
        << "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 1\n2 1 2\n2 2 1\n";
  }
  TsvWriter(folder / "MANIFEST.tsv", {"path", "notes", "positive_definite"})
      .write({"class/listed.mtx", "a\ttab", "no"});

  const std::vector<std::string> sources = list_sources(std::vector{folder.string()});
  ASSERT_EQ(sources.size(), 2);
  EXPECT_EQ(problem_name(sources[0]), "listed");
  EXPECT_EQ(load_problem(sources[0]).kind, Kind::symmetric);
  EXPECT_EQ(load_problem(sources[1]).kind, Kind::spd);
  std::filesystem::remove_all(folder);
}

TEST(BenchProblem, LowerTriangleKeepsTheDiagonal) {
  const auto lower = lower_triangle(model_problem<double>("poisson2d-2"));
  EXPECT_EQ(lower.offsets, (std::vector<std::int64_t>{0, 1, 3, 5, 8}));
  EXPECT_EQ(lower.indices, (std::vector<std::int32_t>{0, 0, 1, 0, 2, 1, 2, 3}));
  EXPECT_EQ(lower.values, (std::vector<double>{4, -1, 4, -1, 4, -1, -1, 4}));
}

TEST(BenchTiming, RepeatsStopAtTheCountOrTheBudget) {
  int calls = 0;
  const auto sample = [&] { return static_cast<double>(++calls); };
  EXPECT_EQ(median_of({.most = 5, .budget_seconds = 100}, sample), 3);
  EXPECT_EQ(median_of({.most = 5, .budget_seconds = 1}, sample), 6);
  EXPECT_EQ(calls, 6);
}

}  // namespace
}  // namespace corbel::bench
