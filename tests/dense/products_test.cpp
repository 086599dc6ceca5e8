// Index arithmetic, moving data, gemm and trsm.
#include "dense/algorithms.hpp"
#include "dense/call.hpp"
#include "dense/harness.hpp"

namespace corbel::test {
namespace {

using namespace cyclic;

TEST(Axis, AgreesWithCounting) {
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    const int ranks = 1 + random.below(4);
    const Axis whole{random.below(40),   1 + random.below(7), 0, random.below(ranks), ranks,
                     random.below(ranks)};
    const Index first = random.below(whole.size + 1);
    const Axis axis = whole.from(first);
    Index held = 0;
    for (Index i = 0; i < axis.size; ++i) {
      const int owner = ((first + i) / whole.block + whole.source) % ranks;
      ASSERT_EQ(axis.owner(i), owner);
      ASSERT_EQ(axis.local(i), held);
      if (owner != axis.rank) continue;
      ASSERT_EQ(axis.global(held), i);
      ASSERT_EQ(dense::global_index(whole.local(first) + held++, whole.block, whole.rank,
                                    whole.source, ranks),
                first + i);
    }
    ASSERT_EQ(dense::local_count(whole.size, whole.block, whole.rank, whole.source, ranks),
              whole.local(first) + held);
  }
}

TEST(Redistribute, MovesEveryEntry) {
  sweep([](Case& c) {
    const Index m = c.size();
    const Plain a = c.matrix(m, c.size());
    const Operation operation = c.operation();
    Dealt from(c, a);
    Dealt to(c, 0.0 * a.op(operation));
    redistribute(c.grid, from, to, operation);
    EXPECT_TRUE(to.collect() == a.op(operation));
  });
}

TEST(Redistribute, CrossesGrids) {
  on_grid(2, 2, Type::complex_single, [](Case& c) {
    dense::Grid line(c.mesh().communicator(), 4, 1, {.device = c.grid.device()});
    Case other{line, c.type, c.random, c.largest};
    const Plain a = c.matrix(17, 11);
    Dealt from(c, a);
    Dealt to(other, Plain{11, 17});
    redistribute(c.grid, from, line, to, adjoint);
    EXPECT_TRUE(to.collect() == a.op(adjoint));
  });
}

TEST(Redistribute, ScattersAndGathers) {
  sweep([](Case& c) {
    const Index m = c.size();
    const Plain a = c.matrix(m, c.size());
    const int root = c.random.below(c.mesh().all().size());
    const auto type = static_cast<dense::ScalarType>(c.type);
    const Index stride = m + 2;
    Memory whole(c, stride * a.columns * size_of(c.type));
    Memory back(c, stride * a.columns * size_of(c.type));
    for (Index k = 0; k < m * a.columns; ++k)
      store(c.type, whole.host<void>(), k % m + k / m * stride, a.values[k]);
    Dealt dealt(c, 0.0 * a);
    const bool is_root = c.rank() == root;
    scatter(c.grid, root, {is_root ? whole.data() : nullptr, type}, is_root ? stride : 0, dealt);
    EXPECT_TRUE(dealt.collect() == a);
    gather(c.grid, dealt, root, {is_root ? back.data() : nullptr, type}, stride);
    for (Index k = 0; is_root && k < stride * a.columns; ++k) {
      EXPECT_EQ(load(c.type, back.host<void>(), k), load(c.type, whole.host<void>(), k));
    }
  });
}

TEST(Gemm, MatchesTheDefinition) {
  sweep([](Case& c) {
    const Index k = c.size();
    const Plain a = c.matrix(c.size(), k);
    const Plain b = c.matrix(k, c.size());
    const Plain before = c.matrix(a.rows, b.columns);
    const Operation on_a = c.operation();
    const Operation on_b = c.operation();
    const Number alpha = c.one_of<Number>({1, 0, c.number(), c.number()});
    const Number beta = c.one_of<Number>({1, 0, c.number()});
    Dealt left(c, a.op(on_a));
    Dealt right(c, b.op(on_b));
    Dealt sum(c, beta == 0.0 ? NAN * before : before);
    gemm(c.grid, on_a, on_b, alpha, left, right, beta, sum);
    EXPECT_TRUE(c.is_small(sum.collect() - (alpha * (a * b) + beta * before),
                           a.norm() * b.norm() + before.norm(), 1));
  });
}

TEST(Gemm, KeepsToATriangle) {
  sweep([](Case& c) {
    const Index k = c.size();
    const Plain a = c.matrix(c.size(), k);
    const Plain b = c.matrix(k, c.size());
    const Triangle triangle = c.one_of({Triangle::lower, Triangle::upper});
    Dealt left(c, a);
    Dealt right(c, b);
    const Plain before = c.matrix(a.rows, b.columns);
    Dealt sum(c, before);
    Call::run(c.grid, "test", [&](Call& call) {
      const Matrix x = call.matrix("A", left, Access::read);
      const Matrix y = call.matrix("B", right, Access::read);
      gemm(c.mesh(), as_is, as_is, 1, x, y, 1, call.matrix("C", sum, Access::update), triangle);
    });
    EXPECT_TRUE(c.is_small(sum.collect() - before - (a * b).only(diagonals_of(triangle)),
                           a.norm() * b.norm() + before.norm(), 1));
  });
}

// A GPU cuts a large triangle into batches of squares. This order leaves ragged ones of two sizes.
TEST(Herk, UpdatesALargeTriangle) {
  if (target != Target::emulator && target != Target::gpu) GTEST_SKIP() << "BLAS does it all";
  on_grid(1, 1, Type::real_double, [](Case& c) {
    constexpr Index n = 1290;
    for (int round = 0; round < (target == Target::gpu ? 4 : 2); ++round) {
      c.type = static_cast<Type>(3 - round);
      const Triangle triangle = round % 2 == 0 ? Triangle::lower : Triangle::upper;
      const Operation operation = round % 3 == 0 ? as_is : adjoint;
      const Plain a = c.matrix(n, 2);
      const Plain before = c.positive_definite(n);
      Dealt factor(c, a.op(operation));
      Dealt sum(c, before);
      Call::run(c.grid, "test", [&](Call& call) {
        c.mesh().queue().herk(triangle, operation, -1, call.matrix("A", factor, Access::read).local,
                              call.matrix("C", sum, Access::update).local);
      });
      const Plain product = (a * a.op(adjoint)).only(diagonals_of(triangle));
      EXPECT_TRUE(c.is_small(sum.collect() - before + product, before.norm(), 1));
    }
  });
}

void check_trsm(Case& c, Index n, Index lines) {
  const Side side = c.one_of({Side::left, Side::right});
  const Triangle triangle = c.one_of({Triangle::lower, Triangle::upper});
  const Diagonal diagonal = c.one_of({Diagonal::stored, Diagonal::unit});
  const Operation operation = c.operation();
  const Number alpha = c.one_of<Number>({1, c.number()});
  const Plain a = std::min(1.0, 32.0 / (n + 1)) * c.matrix(n, n) + 2.0 * Plain::identity(n, n);
  const Plain b = side == Side::left ? c.matrix(n, lines) : c.matrix(lines, n);
  Dealt factor(c, a.only(diagonals_of(triangle), NAN));
  Dealt solution(c, b);
  trsm(c.grid, side, triangle, operation, diagonal, alpha, factor, solution);

  const Plain t = (diagonal == Diagonal::unit ? a.with_unit_diagonal() : a)
                      .only(diagonals_of(triangle))
                      .op(operation);
  const Plain x = solution.collect();
  EXPECT_TRUE(c.is_small((side == Side::left ? t * x : x * t) - alpha * b, t.norm() * x.norm(), 1));
}

TEST(Trsm, SolvesEveryVariant) {
  sweep([](Case& c) {
    const Index n = c.size();
    check_trsm(c, n, c.size());
  });
}

// A GPU halves the triangle for these, and solves with the pieces by a kernel of its own.
TEST(Trsm, SolvesForManyLines) {
  if (target != Target::emulator && target != Target::gpu) GTEST_SKIP() << "BLAS does it all";
  on_grid(1, 1, Type::real_double, [](Case& c) {
    for (int round = 0; round < (target == Target::gpu ? 64 : 12); ++round) {
      c.type = static_cast<Type>(round % 4);
      check_trsm(c, c.one_of({1, 30, 70, 133}), 259);
    }
  });
}

}  // namespace
}  // namespace corbel::test
