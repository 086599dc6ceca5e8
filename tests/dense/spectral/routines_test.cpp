// The public routines, held to LAPACK's bounds on residuals and orthogonality. Together those prove
// the values too.
#include <corbel/spectral.hpp>

#include <algorithm>
#include <cfloat>

#include "comm/gpu.hpp"
#include "dense/late_backend.hpp"
#include "dense/spectral/families.hpp"

namespace corbel::test {
namespace {

using cyclic::adjoint;
using cyclic::Type;
using dense::Pencil;

/// Room for a routine's values.
class Values {
 public:
  Values(Case& c, Index count)
      : type_(real_type(c.type)), count_(count), memory_(c, count * sizeof(double)) {}

  operator dense::Scalars() { return {memory_.data(), static_cast<dense::ScalarType>(type_)}; }

  std::vector<double> get() {
    std::vector<double> values(count_);
    for (Index i = 0; i < count_; ++i) values[i] = load(type_, memory_.host<void>(), i).real();
    return values;
  }

 private:
  Type type_;
  Index count_;
  Memory memory_;
};

Plain times_diagonal(Plain a, const std::vector<double>& values, double divisor = 1) {
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) a(i, j) *= values[j] / divisor;
  }
  return a;
}

Plain unwritten(Index m, Index n) { return Number(NAN) * Plain{m, n}; }

/// The triangle of A, with NaN in the other, and on the diagonal an imaginary part to be ignored.
Plain as_given(const Plain& a, Triangle triangle) {
  return (a + Number(0, 3) * Plain::identity(a.rows, a.rows))
      .only(cyclic::diagonals_of(triangle), NAN);
}

/// Three times the harness's sizes, so that there are merges.
Index order(Case& c) { return c.largest <= 1 ? c.size() : 3 * c.size() + c.random.below(3); }

void expect_orthonormal(const Case& c, const Plain& q) {
  EXPECT_TRUE(c.is_small(q.op(adjoint) * q - Plain::identity(q.columns, q.columns), 1, q.rows));
}

void check_syevd(Case& c, Family family, Index n) {
  SCOPED_TRACE(testing::Message() << "family " << static_cast<int>(family) << ", order " << n);
  const Triangle triangle = c.one_of({Triangle::lower, Triangle::upper});
  const Plain a = generate(c, family, n, n, /*hermitian=*/true);
  Dealt given(c, as_given(a, triangle));
  Dealt separate(c, unwritten(n, n));
  Values alone(c, n);
  const bool twice = c.random.below(2) == 0;
  if (twice) syevd(c.grid, triangle, given, alone);
  Dealt& vectors = c.random.below(3) == 0 ? given : separate;
  Values values(c, n);
  syevd(c.grid, triangle, given, values, vectors.view());

  const Plain z = vectors.collect();
  const std::vector<double> lambda = values.get();
  EXPECT_TRUE(std::is_sorted(lambda.begin(), lambda.end()));
  EXPECT_TRUE(!twice || alone.get() == lambda);
  if (c.rank() != c.mesh().all().size() - 1) return;
  const double scale = scale_of(c, family);
  const Plain scaled = 1 / scale * a;
  EXPECT_TRUE(c.is_small(scaled * z - times_diagonal(z, lambda, scale), scaled.norm(), n));
  expect_orthonormal(c, z);
}

void check_gesvd(Case& c, Family family, Index m, Index n) {
  SCOPED_TRACE(testing::Message() << "family " << static_cast<int>(family) << ", " << m << " x "
                                  << n);
  const Index k = std::min(m, n);
  const Plain a = generate(c, family, m, n, /*hermitian=*/false);
  Dealt given(c, a);
  Dealt left(c, unwritten(m, c.one_of({k, m})));
  Dealt right(c, unwritten(c.one_of({k, n}), n));
  Values values(c, k);
  if (c.random.below(4) != 0) {
    gesvd(c.grid, given, values, left.view(), right.view());
  } else {  // Each side alone, which must still fit the other.
    gesvd(c.grid, given, values, left.view());
    Values again(c, k);
    gesvd(c.grid, given, again, std::nullopt, right.view());
    EXPECT_EQ(again.get(), values.get());
    gesvd(c.grid, given, again);
    EXPECT_EQ(again.get(), values.get());
  }

  const Plain u = left.collect();
  const Plain v_adjoint = right.collect();
  const std::vector<double> sigma = values.get();
  EXPECT_TRUE(std::is_sorted(sigma.rbegin(), sigma.rend()));
  EXPECT_TRUE(k == 0 || sigma.back() >= 0);
  if (c.rank() != c.mesh().all().size() - 1) return;
  const double scale = scale_of(c, family);
  const Plain scaled = 1 / scale * a;
  const Plain product =
      times_diagonal(u.part(0, 0, m, k), sigma, scale) * v_adjoint.part(0, 0, k, n);
  EXPECT_TRUE(c.is_small(scaled - product, scaled.norm(), std::max(m, n)));
  expect_orthonormal(c, u);
  expect_orthonormal(c, v_adjoint.op(adjoint));
}

TEST(Spectral, SyevdTakesAnyLayout) {
  sweep([](Case& c) {
    const Family family = any_family(c);
    check_syevd(c, family, order(c));
  });
}

TEST(Spectral, GesvdTakesAnyLayoutAndShape) {
  sweep([](Case& c) {
    const Family family = any_family(c);
    const Index m = order(c);
    check_gesvd(c, family, m, order(c));
  });
}

// At this order a reduction updates A twice, and divide and conquer has two levels.
TEST(Spectral, HardMatricesMeetTheBounds) {
  constexpr Index n = 70;
  const bool slow = target == Target::emulator;
  for (int type = 0; type < 4; ++type) {
    if (slow && type % 3 == 0) continue;
    on_grid(1 + type % 2, 1 + type / 2, static_cast<Type>(type), [&](Case& c) {
      for (int family = 0; family < (slow ? 1 : family_count); ++family) {
        check_syevd(c, static_cast<Family>(family), n);
        check_gesvd(c, static_cast<Family>(family), n + family % 2, n);
      }
    });
  }
}

TEST(Spectral, SygvdSolvesEachPencil) {
  sweep([](Case& c) {
    const Index n = c.size();
    const Triangle triangle = c.one_of({Triangle::lower, Triangle::upper});
    const Pencil pencil = c.one_of({Pencil::ax_bx, Pencil::abx, Pencil::bax});
    const Plain a = generate(c, Family::random, n, n, /*hermitian=*/true);
    const Plain b = c.positive_definite(n);
    Dealt given(c, as_given(a, triangle));
    Dealt factor(c, b.only(cyclic::diagonals_of(triangle), NAN));
    Dealt vectors(c, unwritten(n, n));
    Values values(c, n);
    EXPECT_EQ(sygvd(c.grid, pencil, triangle, given, factor, values, vectors.view()), 0);

    const Plain stored = factor.collect().only(cyclic::diagonals_of(triangle));
    const Plain l = triangle == Triangle::lower ? stored : stored.op(adjoint);
    const Plain z = vectors.collect();
    const std::vector<double> lambda = values.get();
    EXPECT_TRUE(std::is_sorted(lambda.begin(), lambda.end()));
    if (c.rank() != 0) return;
    EXPECT_TRUE(c.is_small(l * l.op(adjoint) - b, b.norm(), n));
    const Plain product = pencil == Pencil::ax_bx ? a : pencil == Pencil::abx ? a * b : b * a;
    const Plain right = times_diagonal(pencil == Pencil::ax_bx ? b * z : z, lambda);
    EXPECT_TRUE(c.is_small(product * z - right, product.norm() * z.norm(), n));
    if (pencil == Pencil::bax) {
      EXPECT_TRUE(c.is_small(z * z.op(adjoint) - b, b.norm(), n));
    } else {
      EXPECT_TRUE(c.is_small(z.op(adjoint) * b * z - Plain::identity(n, n), 1, n));
    }
  });
}

TEST(Spectral, SygvdNamesTheMinorThatIsNotDefinite) {
  on_grid(2, 2, Type::complex_double, [](Case& c) {
    const Plain a = c.positive_definite(9);
    Plain b = a;
    b(6, 6) = -1;
    Dealt given(c, a);
    Dealt indefinite(c, b);
    Values values(c, 9);
    EXPECT_EQ(
        sygvd(c.grid, Pencil::ax_bx, Triangle::upper, given, indefinite, values, given.view()), 7);
    EXPECT_TRUE(given.collect() == a);
  });
}

TEST(Spectral, BadInputIsTheSameErrorOnEveryRank) {
  on_grid(2, 2, Type::real_double, [](Case& c) {
    constexpr Index n = 6;
    const Triangle lower = Triangle::lower;
    Plain entries = c.positive_definite(n);
    Dealt a(c, entries);
    entries(4, 1) = NAN;
    Dealt not_finite(c, entries);
    Dealt overflowing(c, DBL_MAX * generate(c, Family::ones, n, n, /*hermitian=*/true));
    Dealt tall(c, c.matrix(n, 4));
    Values w(c, n);
    float singles[n];
    const auto refused = [](const char* words, const std::function<void()>& call) {
      EXPECT_TRUE(fails(Status::invalid_input, words, call)) << words;
    };
    refused("A holds NaN", [&] { syevd(c.grid, lower, not_finite, w); });
    refused("A holds NaN", [&] { gesvd(c.grid, not_finite, w); });
    refused("B holds NaN", [&] { (void)sygvd(c.grid, Pencil::abx, lower, a, not_finite, w); });
    refused("pencil", [&] { (void)sygvd(c.grid, Pencil{}, lower, a, a, w); });
    refused("must be square", [&] { syevd(c.grid, lower, tall, w); });
    refused("order of Z", [&] { syevd(c.grid, lower, a, w, a.view().part(0, 0, 2, 2)); });
    refused("must number 4 or 6", [&] { gesvd(c.grid, tall, w, a.view().part(0, 0, n, 5)); });
    refused("must point to double", [&] { gesvd(c.grid, a, &singles[0]); });
    refused("is null", [&] { gesvd(c.grid, a, c.rank() == 3 ? dense::Scalars() : w); });
    refused("whether Z is wanted", [&] {
      syevd(c.grid, lower, a, w, c.rank() == 1 ? std::optional(a.view()) : std::nullopt);
    });
    const Status inaccurate = Status::accuracy_not_reached;
    EXPECT_TRUE(fails(inaccurate, "too large", [&] { syevd(c.grid, lower, overflowing, w); }));
    EXPECT_TRUE(fails(inaccurate, "too large", [&] { gesvd(c.grid, overflowing, w); }));
    check_syevd(c, Family::random, n);
  });
}

TEST(Spectral, AGridOnCpusRefusesDeviceMemoryForTheValues) {
  if (target != Target::emulator && target != Target::gpu) GTEST_SKIP() << "no device memory";
  dense::Grid grid(Communicator(), 1, 1, {.device = Device::cpu});
  double entries[] = {2, 1, 1, 2};
  const dense::View a{&entries[0], {2, 2, 2}};
  const auto memory = comm::gpu::allocate(2 * sizeof(double));
  auto* values = static_cast<double*>(memory.get());
  const auto refused = [](const std::function<void()>& call) {
    return fails(Status::invalid_input, "device memory", call);
  };
  EXPECT_TRUE(refused([&] { syevd(grid, Triangle::lower, a, values); }));
  EXPECT_TRUE(refused([&] { (void)sygvd(grid, Pencil::abx, Triangle::lower, a, a, values); }));
  EXPECT_TRUE(refused([&] { gesvd(grid, a, values); }));
}

TEST(Spectral, ARankThatRunsOutOfMemoryAnywhereFailsAll) {
  if (target != Target::late) GTEST_SKIP() << "only the late back end refuses on request";
  on_grid(1, 2, Type::real_double, [](Case& c) {
    constexpr Index n = 34;
    const Plain entries = c.matrix(n, n);
    Dealt a(c, entries);
    Dealt u(c, entries);
    Values values(c, n);
    int allowed = 0;
    for (bool refused = true; refused; allowed += 3) {
      c.grid.release_workspace();
      late_allocations_left = c.rank() == 1 ? allowed : -1;
      refused = fails(Status::out_of_memory, "", [&] { gesvd(c.grid, a, values, u.view()); });
    }
    late_allocations_left = -1;
    EXPECT_GT(allowed, 10);
    expect_orthonormal(c, u.collect());
  });
}

TEST(Spectral, FourRanksShareTheWorkAndTheMemory) {
  if (target != Target::cpu) GTEST_SKIP() << "the counts are alike on every device";
  constexpr Index n = 400;
  dense::Usage alone[2];
  for (const int side : {1, 2}) {
    on_grid(side, side, Type::real_single, [&](Case& c) {
      const Plain entries = c.matrix(n, n);
      Dealt a(c, entries, {n, n, 8});
      Dealt z(c, entries, {n, n, 8});
      Values values(c, n);
      for (const int routine : {0, 1}) {
        c.grid.release_workspace();
        c.grid.reset_usage();
        routine == 0 ? syevd(c.grid, Triangle::lower, a, values, z.view())
                     : gesvd(c.grid, a, values, z.view(), a.view());
        const dense::Usage usage = c.grid.usage();
        if (side == 1) {
          alone[routine] = usage;
        } else {
          // Panels still weigh at this order. The benchmark measures a larger one.
          EXPECT_LT(usage.flops, 0.35 * alone[routine].flops);
          EXPECT_LT(usage.workspace_bytes, alone[routine].workspace_bytes / 2);
        }
      }
    });
  }
}

}  // namespace
}  // namespace corbel::test
