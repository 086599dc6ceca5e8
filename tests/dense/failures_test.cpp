// What goes wrong on one rank must be the same error on all, and leave the grid usable. Also what
// the ranks spend.
#include "dense/harness.hpp"
#include "dense/late_backend.hpp"
#include "dense/pipeline.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::test {
namespace {

using namespace cyclic;

constexpr Triangle lower = Triangle::lower;

testing::AssertionResult refuses(const char* words, const std::function<void()>& call) {
  return fails(Status::invalid_input, words, call);
}

TEST(Failures, BadArgumentsOnOneRankReachAll) {
  on_grid(2, 2, Type::real_double, [](Case& c) {
    Dealt a(c, c.positive_definite(8), {8, 8, 2});
    const auto spoiled = [&](const char* words, void (*spoil)(dense::View&)) {
      dense::View view = a;
      if (c.rank() == 3) spoil(view);
      return refuses(words, [&] { (void)potrf(c.grid, lower, view); });
    };
    EXPECT_TRUE(spoiled("stride of A", [](dense::View& v) { v.layout.stride = 3; }));
    EXPECT_TRUE(spoiled("null", [](dense::View& v) { v.local.data = nullptr; }));
    EXPECT_TRUE(spoiled("at least 1", [](dense::View& v) { v.layout.row_block = 0; }));
    EXPECT_TRUE(spoiled("column source", [](dense::View& v) { v.layout.column_source = 2; }));
    EXPECT_TRUE(spoiled("do not lie within", [](dense::View& v) { v.first_row = 1; }));
    EXPECT_TRUE(spoiled("rows", [](dense::View& v) { v.layout.rows = Offset{1} << 40; }));
    EXPECT_TRUE(spoiled("square", [](dense::View& v) { v.rows = 7; }));
    EXPECT_TRUE(spoiled("the rows of A", [](dense::View& v) { v.rows = v.columns = 6; }));
    EXPECT_TRUE(spoiled("row block of A", [](dense::View& v) { v.layout.row_block = 4; }));
    EXPECT_TRUE(spoiled("scalar type",
                        [](dense::View& v) { v.local.type = dense::ScalarType::real_single; }));
    EXPECT_TRUE(refuses("triangle",
                        [&] { (void)potrf(c.grid, c.rank() == 0 ? lower : Triangle::upper, a); }));
    EXPECT_TRUE(refuses("routine", [&] {
      (void)(c.rank() == 1 ? potrf(c.grid, lower, a) : getrf(c.grid, a, {}));
    }));
    EXPECT_TRUE(refuses("imaginary", [&] { gemm(c.grid, as_is, as_is, {0, 1}, a, a, 0, a); }));
    EXPECT_TRUE(refuses("does not fit", [&] { dense::Grid(c.mesh().communicator(), 3, 1); }));
    EXPECT_TRUE(refuses("the rows", [&] {
      dense::Grid(c.mesh().communicator(), c.rank() == 0 ? 4 : 2, c.rank() == 0 ? 1 : 2);
    }));

    Dealt b(c, c.matrix(8, 1));
    std::vector<int> pivots(4, 8);
    pivots[0] = c.rank() == 2 ? 9 : 8;
    EXPECT_TRUE(refuses("outside rows 1 to 8", [&] { getrs(c.grid, as_is, a, pivots.data(), b); }));
    pivots[0] = c.rank() == 2 ? 7 : 8;
    EXPECT_TRUE(refuses("differ", [&] { getrs(c.grid, as_is, a, pivots.data(), b); }));
    EXPECT_TRUE(
        refuses("null", [&] { (void)getrf(c.grid, a, c.rank() == 0 ? pivots.data() : nullptr); }));
    EXPECT_EQ(potrf(c.grid, lower, a), 0);
  });
}

TEST(Failures, AGridWithoutAGpuTakesTheCpuUnlessToldOtherwise) {
  if (cuda::find_gpu().gpu) GTEST_SKIP() << "there is a GPU";
  on_grid(1, 2, Type::real_double, [](Case& c) {
    const Communicator& ranks = c.mesh().communicator();
    EXPECT_TRUE(fails(Status::device_failure, "",
                      [&] { dense::Grid(ranks, 2, 1, {.device = Device::gpu}); }));
    EXPECT_EQ(dense::Grid(ranks, 2, 1).device(), Device::cpu);
  });
}

TEST(Failures, NothingThatIsNotFinitePasses) {
  on_grid(2, 2, Type::complex_single, [](Case& c) {
    std::vector<int> pivots(16);
    std::vector<std::complex<float>> tau(16);
    const Plain good = c.positive_definite(7);
    Dealt fine(c, good);
    for (const Number poison : {Number(0, NAN), Number(-INFINITY)}) {
      Plain bad = good;
      bad(6, 3) = poison;
      Dealt a(c, bad);
      EXPECT_TRUE(refuses("A holds NaN", [&] { (void)potrf(c.grid, lower, a); }));
      EXPECT_TRUE(refuses("A holds NaN", [&] { (void)getrf(c.grid, a, pivots.data()); }));
      EXPECT_TRUE(refuses("A holds NaN", [&] { geqrf(c.grid, a, tau.data()); }));
      EXPECT_TRUE(refuses("A holds NaN", [&] { (void)gels(c.grid, as_is, a, fine); }));
      EXPECT_TRUE(refuses("A holds NaN", [&] { orgqr(c.grid, a, 7, tau.data()); }));
      EXPECT_TRUE(
          refuses("C holds NaN", [&] { ormqr(c.grid, Side::left, as_is, fine, tau.data(), a); }));
      EXPECT_TRUE(refuses("B holds NaN", [&] { potrs(c.grid, lower, fine, a); }));
      EXPECT_TRUE(refuses("B holds NaN", [&] { getrs(c.grid, as_is, fine, {}, a); }));
    }

    Dealt zero(c, 0.0 * good);
    EXPECT_EQ(getrf(c.grid, zero, pivots.data()), 1);
    EXPECT_TRUE(fails(Status::singular, "not finite",
                      [&] { getrs(c.grid, as_is, zero, pivots.data(), fine); }));
    Dealt huge(c, {2, 2, {1, 1, 3e38, -3e38}});
    EXPECT_TRUE(fails(Status::accuracy_not_reached, "overflowed",
                      [&] { (void)getrf(c.grid, huge, pivots.data()); }));
  });
}

TEST(Failures, ALongColumnIsScannedToItsEnd) {
  on_grid(1, 1, Type::complex_single, [](Case& c) {
    constexpr Index rows = 9000;
    std::complex<float> tau[2];
    for (const Index row : {0, rows / 2, rows - 1}) {
      Plain bad = c.matrix(rows, 2);
      bad(row, row % 2) = Number(0, NAN);
      Dealt a(c, bad);
      EXPECT_TRUE(refuses("A holds NaN", [&] { geqrf(c.grid, a, &tau[0]); }));
    }
  });
}

TEST(Failures, AnyAllocationMayFail) {
  if (target != Target::late) GTEST_SKIP() << "only the late back end fails on request";
  on_grid(2, 2, Type::real_double, [](Case& c) {
    const Plain a = c.positive_definite(14);
    std::vector<int> pivots(14);
    for (int method = 0; method < 3; ++method) {
      int allowed = 0;
      for (bool failed = true; failed; ++allowed) {
        Dealt factors(c, a, {14, 14, 3});
        Dealt b(c, c.matrix(14, 2), {14, 2, 4});
        c.grid.release_workspace();
        late_allocations_left = c.rank() == 1 + method ? allowed : -1;
        failed = fails(Status::out_of_memory, "is full", [&] {
          EXPECT_EQ(method == 0   ? potrf(c.grid, lower, factors)
                    : method == 1 ? getrf(c.grid, factors, pivots.data())
                                  : gels(c.grid, as_is, factors, b),
                    0);
        });
      }
      EXPECT_GT(allowed, 5);
    }
    late_allocations_left = -1;
  });
}

TEST(Spending, OneRankWaitsForItsDeviceNoMoreWithMorePanels) {
  if (target != Target::late) GTEST_SKIP() << "only the late back end counts waits";
  on_grid(1, 1, Type::real_double, [](Case& c) {
    const auto waits = [&](Index n) {
      std::vector<int> pivots(n);
      std::vector<double> tau(n);
      Dealt a(c, c.positive_definite(n));
      const int before = late_waits;
      EXPECT_EQ(potrf(c.grid, lower, a), 0);
      EXPECT_EQ(getrf(c.grid, a, pivots.data()), 0);
      geqrf(c.grid, a, tau.data());
      return late_waits - before;
    };
    waits(60);  // fills the pool
    EXPECT_EQ(waits(60), waits(10));
  });
}

TEST(Spending, APanelsEntriesCanBeCountedIn32Bits) {
  for (const int grid_rows : {1, 2}) {
    on_grid(grid_rows, 1, Type::real_single, [](Case& c) {
      for (const Index rows : {1 << 25, 2'000'000'000}) {
        const Matrix a{{}, c.mesh().row_axis(rows, 256), c.mesh().column_axis(512, 256)};
        const Offset width = gathered_width(c.mesh(), a);
        EXPECT_GE(width, 1);
        EXPECT_LE(width * rows, std::numeric_limits<int>::max());
      }
    });
  }
}

// A panel that is gathered must not be the whole of a tall, thin matrix.
TEST(Spending, ATallMatrixStaysDistributed) {
  if (target != Target::cpu) GTEST_SKIP() << "the bound is in terms of the CPU's messages";
  on_grid(8, 1, Type::real_double, [](Case& c) {
    const dense::Layout layout{40000, 16, 50};
    std::vector<double> a(local_rows(c.grid, layout) * layout.columns);
    Random random(c.rank());
    for (double& x : a) x = random.uniform();
    std::vector<double> tau(layout.columns);
    geqrf(c.grid, {a.data(), layout}, tau.data());
    EXPECT_LT(c.grid.usage().workspace_bytes, 3 * std::ssize(a) * 8);
    EXPECT_LT(c.grid.usage().flops, 0.35 * 2 * 40000 * 16 * 16);
  });
}

TEST(Spending, AWideMatrixStaysDistributed) {
  if (target != Target::cpu) GTEST_SKIP() << "the bound is in terms of the CPU's messages";
  on_grid(1, 8, Type::real_double, [](Case& c) {
    const dense::Layout layout{32, 40000, 50};
    std::vector<double> a(layout.rows * local_columns(c.grid, layout));
    Random random(c.rank());
    for (double& x : a) x = random.uniform();
    std::vector<double> b(layout.columns, 1);
    EXPECT_EQ(gels(c.grid, as_is, {a.data(), layout}, {b.data(), {layout.columns, 1, 50}}), 0);
    EXPECT_LT(c.grid.usage().workspace_bytes, 7 * std::ssize(a) * 8);
  });
}

}  // namespace
}  // namespace corbel::test
