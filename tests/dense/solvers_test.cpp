// The factorizations and their solves, against LAPACK's scaled residuals.
#include "dense/harness.hpp"

namespace corbel::test {
namespace {

using namespace cyclic;

void check_cholesky(Case& c) {
  const Index n = c.size();
  const Triangle triangle = c.one_of({Triangle::lower, Triangle::upper});
  const Diagonals stored = diagonals_of(triangle);
  const Plain a = c.positive_definite(n);
  Dealt factor(c, a.only(stored, 5));
  EXPECT_EQ(potrf(c.grid, triangle, factor), 0);
  const Plain result = factor.collect();
  EXPECT_TRUE(result == result.only(stored, 5));
  const Plain l = result.only(stored).op(triangle == Triangle::lower ? as_is : adjoint);
  EXPECT_TRUE(c.is_small(l * l.op(adjoint) - a, a.norm(), 1));

  const Plain b = c.matrix(n, c.size());
  Dealt solution(c, b);
  potrs(c.grid, triangle, factor, solution);
  const Plain x = solution.collect();
  EXPECT_TRUE(c.is_small(a * x - b, a.norm() * x.norm(), 1));
}

TEST(Cholesky, FactorsAndSolves) { sweep(check_cholesky); }

TEST(Cholesky, NamesTheFirstBadMinor) {
  sweep([](Case& c) {
    const Index n = c.size() + 1;
    Plain a = c.positive_definite(n);
    const Index bad = c.random.below(n);
    a(bad, bad) = a(n - 1, n - 1) = c.one_of({0, -1});
    const Triangle triangle = c.one_of({Triangle::lower, Triangle::upper});
    Dealt factor(c, a.only(diagonals_of(triangle), NAN));
    EXPECT_EQ(potrf(c.grid, triangle, factor), bad + 1);
  });
}

/// ScaLAPACK's IPIV, in either width.
class PivotStore {
 public:
  PivotStore(Case& c, Dealt& a)
      : case_(c), a_(a), wide_(c.random.below(2) == 0), memory_(c, a.local_rows.size() * 8) {}

  dense::Pivots pivots() {
    if (wide_) return static_cast<std::int64_t*>(memory_.data());
    return static_cast<std::int32_t*>(memory_.data());
  }

  /// Exchanges the rows of `x` as each grid column's own pivots say.
  Plain applied_to(Plain x) {
    const auto first = static_cast<Index>(a_.view().first_row);
    std::vector<Index> all(std::min(x.rows, x.columns));
    for (std::size_t i = 0; i < a_.local_rows.size(); ++i) {
      const Offset value =
          wide_ ? memory_.host<std::int64_t>()[i] : memory_.host<std::int32_t>()[i];
      const Index row = a_.local_rows[i] - first;
      if (row >= 0 && row < std::ssize(all)) {
        all[row] = static_cast<Index>(value) - 1 - first;
      } else {
        EXPECT_EQ(value, 0);
      }
    }
    Mesh& mesh = case_.mesh();
    comm::together(mesh.communicator(),
                   [&] { mesh.team(mesh.row_axis(0, 1)).group().sum(all.data(), all.size()); });
    for (Index i = 0; i < std::ssize(all); ++i) {
      for (Index j = 0; j < x.columns; ++j) std::swap(x(i, j), x(all[i], j));
    }
    return x;
  }

 private:
  Case& case_;
  Dealt& a_;
  bool wide_;
  Memory memory_;
};

Plain product_of_lu(const Plain& f) {
  const Index k = std::min(f.rows, f.columns);
  return f.part(0, 0, f.rows, k).only(Diagonals::lower()).with_unit_diagonal() *
         f.part(0, 0, k, f.columns).only(Diagonals::upper());
}

TEST(Lu, FactorsAnyShapeAndNamesTheFirstZeroPivot) {
  sweep([](Case& c) {
    const Index m = c.size();
    Plain a = c.matrix(m, c.size());
    const Index k = std::min(m, a.columns);
    const Index zero = c.one_of({k, k, c.random.below(k + 1)});
    const Index end = c.one_of({std::min(zero + 1, k), k});
    std::fill(a.values.begin() + zero * m, a.values.begin() + end * m, 0);
    Dealt factors(c, a);
    PivotStore store(c, factors);
    EXPECT_EQ(getrf(c.grid, factors, store.pivots()), zero < k ? zero + 1 : 0);
    const Plain f = factors.collect();
    EXPECT_TRUE(c.is_small(product_of_lu(f) - store.applied_to(a), a.norm(), a.columns));
    // Complex pivots are chosen by |re| + |im|.
    for (const Number x : f.only(Diagonals::strictly_lower()).values)
      EXPECT_LE(std::abs(x), c.is_complex() ? 1.42 : 1);
  });
}

void check_lu_solve(Case& c) {
  const Index n = c.size();
  const bool pivoting = c.random.below(4) != 0;
  const Plain a = c.matrix(n, n) + (pivoting ? 0.0 : 2.0 * n) * Plain::identity(n, n);
  const Plain b = c.matrix(n, c.size());
  const Operation operation = c.operation();
  Dealt factors(c, a);
  Dealt solution(c, b);
  PivotStore store(c, factors);
  const dense::Pivots pivots = pivoting ? store.pivots() : dense::Pivots();
  EXPECT_EQ(getrf(c.grid, factors, pivots), 0);
  getrs(c.grid, operation, factors, pivots, solution);
  const Plain x = solution.collect();
  EXPECT_TRUE(c.is_small(a.op(operation) * x - b, a.norm() * x.norm(), n));
}

TEST(Lu, Solves) { sweep(check_lu_solve); }

/// Q by its definition, from the reflectors and tau where ScaLAPACK keeps them.
Plain product_of_reflectors(Case& c, Dealt& factors, Memory& tau, Index count) {
  std::vector<Number> scalars(count);
  for (Index i = 0; i < std::ssize(factors.local_columns); ++i) {
    const Offset column = factors.local_columns[i] - factors.view().first_column;
    if (column >= 0 && column < count) scalars[column] = load(c.type, tau.host<void>(), i);
  }
  Mesh& mesh = c.mesh();
  comm::together(mesh.communicator(),
                 [&] { mesh.team(mesh.column_axis(0, 1)).group().sum(scalars.data(), count); });
  const Plain vectors = factors.collect().only(Diagonals::lower()).with_unit_diagonal();
  Plain q = Plain::identity(vectors.rows, vectors.rows);
  for (Index j = 0; j < count; ++j) {
    const Plain v = vectors.part(0, j, q.rows, 1);
    q = q - (scalars[j] * (q * v)) * v.op(adjoint);
  }
  return q;
}

TEST(Qr, FactorsAndAppliesAndFormsQ) {
  sweep([](Case& c) {
    const Index m = c.size();
    Plain a = c.matrix(m, c.size());
    const Index k = std::min(m, a.columns);
    if (c.random.below(3) == 0) std::fill_n(a.values.begin(), m * c.random.below(k + 1), 0);
    Dealt factors(c, a);
    Memory tau(c, factors.local_columns.size() * size_of(c.type));
    const auto scalars = [&] {
      return dense::Scalars(tau.data(), static_cast<dense::ScalarType>(c.type));
    };
    geqrf(c.grid, factors, scalars());
    const Plain q = product_of_reflectors(c, factors, tau, k);
    EXPECT_TRUE(c.is_small(q * factors.collect().only(Diagonals::upper()) - a, a.norm(), m));
    EXPECT_TRUE(c.is_small(q.op(adjoint) * q - Plain::identity(m, m), 1, m));

    const Side side = c.one_of({Side::left, Side::right});
    const Operation operation = c.one_of({as_is, adjoint});
    const Plain b = side == Side::left ? c.matrix(m, c.size()) : c.matrix(c.size(), m);
    Dealt product(c, b);
    ormqr(c.grid, side, operation, factors.view().part(0, 0, m, k), scalars(), product);
    const Plain expected = side == Side::left ? q.op(operation) * b : b * q.op(operation);
    EXPECT_TRUE(c.is_small(product.collect() - expected, b.norm(), m));

    const Index used = c.one_of({k, c.random.below(k + 1)});
    const Plain leading = product_of_reflectors(c, factors, tau, used).part(0, 0, m, k);
    orgqr(c.grid, factors.view().part(0, 0, m, k), used, scalars());
    EXPECT_TRUE(c.is_small(factors.collect().part(0, 0, m, k) - leading, 1, m));
  });
}

/// An exponent at which entries are normal numbers, but their squares overflow or vanish.
int extreme_exponent(const Case& c) { return real_type(c.type) == Type::real_single ? 90 : 900; }

/// Calls `body` in each type with the shape of a single panel, on one rank. The larger is tall and
/// wide enough for a GPU to try it by products.
void for_each_panel(const std::function<void(Case&, Index rows, Index columns)>& body) {
  on_grid(1, 1, Type::real_double, [&](Case& c) {
    for (int type = 0; type < 4; ++type) {
      c.type = static_cast<Type>(type);
      SCOPED_TRACE(testing::Message() << "type " << type);
      body(c, 13, 13);
      if (target == Target::gpu) body(c, 270, 130);
    }
  });
}

using Exponents = std::function<int(Index column)>;

Plain scaled(Plain a, const Exponents& exponent, int sign) {
  for (Index j = 0; exponent && j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) a(i, j) *= std::ldexp(1.0, sign * exponent(j));
  }
  return a;
}

/// `factors` holds A with its columns scaled, and each must be reproduced at its own scale.
void check_qr(Case& c, const Plain& a, Dealt& factors, const Exponents& exponent = {}) {
  Memory tau(c, factors.local_columns.size() * size_of(c.type));
  geqrf(c.grid, factors, {tau.data(), static_cast<dense::ScalarType>(c.type)});
  const Plain q = product_of_reflectors(c, factors, tau, a.columns);
  const Plain r = scaled(factors.collect().only(Diagonals::upper()), exponent, -1);
  EXPECT_TRUE(c.is_small(q * r - a, a.norm(), a.columns));
  EXPECT_TRUE(c.is_small(q.op(adjoint) * q - Plain::identity(a.rows, a.rows), 1, a.rows));
}

void check_scaled_qr(Case& c, const Plain& a, const Exponents& exponent = {}) {
  Dealt factors(c, scaled(a, exponent, 1));
  check_qr(c, a, factors, exponent);
}

TEST(Qr, TakesColumnsOfAnyScale) {
  for_each_panel([](Case& c, Index m, Index n) {
    for (const int size : {extreme_exponent(c), -extreme_exponent(c), extreme_exponent(c) / 3}) {
      check_scaled_qr(c, c.matrix(m, n), [&](Index j) { return (j % 3 - 1) * size; });
    }
  });
}

// What is left of a column may be tiny, however large the column was.
TEST(Qr, StaysOrthogonalAsColumnsVanish) {
  for_each_panel([](Case& c, Index m, Index n) {
    check_scaled_qr(c, c.number() * Plain{m, n, std::vector<Number>(Offset{m} * n, 1)});
    // The squares of these lie among the subnormal numbers, where they keep only a few bits.
    const double tiny = real_type(c.type) == Type::real_single ? 0x1p-72 : 0x1p-534;
    Plain graded = tiny * c.matrix(m, n);
    for (Index j = 0; j < n; ++j) graded(0, j) = 1;
    check_scaled_qr(c, graded);
  });
}

// A tall panel is tried by Cholesky QR, which must give way before it loses any accuracy.
TEST(Qr, TakesTallPanelsOfAnyCondition) {
  on_grid(2, 1, Type::real_double, [](Case& c) {
    for (int type = 0; type < 4; ++type) {
      c.type = static_cast<Type>(type);
      for (double distance = 1; distance > c.epsilon() / 64;
           distance /= target == Target::emulator ? 4096 : 4) {
        Plain a = c.matrix(24, 6);
        for (Index i = 0; i < a.rows; ++i) a(i, 2) = a(i, 0) + a(i, 1) + distance * a(i, 2);
        Dealt factors(c, a, {a.rows, a.columns, 4});
        check_qr(c, a, factors);
      }
    }
  });
}

TEST(Qr, TakesATallPanelOfSeveralLeaves) {
  for (const Type type : {Type::real_single, Type::complex_double}) {
    on_grid(2, 1, type, [](Case& c) {
      const Plain a = c.matrix(150, 70);
      Dealt factors(c, a, {a.rows, a.columns, 70});
      check_qr(c, a, factors);
    });
  }
}

TEST(Solvers, TakeMatricesOfAnyScale) {
  for_each_panel([](Case& c, Index n, Index /*columns*/) {
    for (const int sign : {-1, 1}) {
      const double scale = std::ldexp(1.0, sign * extreme_exponent(c));
      for (const bool definite : {true, false}) {
        const Plain a = definite ? c.positive_definite(n) : c.matrix(n, n);
        const Plain b = c.matrix(n, 2);
        Dealt factors(c, scale * a);
        Dealt solution(c, scale * b);
        PivotStore store(c, factors);
        if (definite) {
          EXPECT_EQ(potrf(c.grid, Triangle::lower, factors), 0);
          EXPECT_NO_THROW(potrs(c.grid, Triangle::lower, factors, solution));
        } else {
          EXPECT_NO_THROW(EXPECT_EQ(getrf(c.grid, factors, store.pivots()), 0));
          EXPECT_NO_THROW(getrs(c.grid, as_is, factors, store.pivots(), solution));
        }
        const Plain x = solution.collect();
        EXPECT_TRUE(c.is_small(a * x - b, a.norm() * x.norm(), n)) << sign << ' ' << definite;
      }
    }
  });
}

// The answer is known beforehand: X lies in the range of op(A)ᴴ, which makes its norm least.
void check_least_squares(Case& c) {
  const Index m = c.size();
  const Index n = c.size();
  const Operation operation = c.one_of({as_is, adjoint});
  const Plain a = c.matrix(m, n) + std::sqrt(4.0 * (m + n)) * Plain::identity(m, n);
  const Plain applied = a.op(operation);
  const bool tall = applied.rows > applied.columns;
  const Plain known = applied.op(adjoint) * c.matrix(applied.rows, 3);
  const Plain b = tall ? c.matrix(applied.rows, 3) : applied * known;
  const int extreme = real_type(c.type) == Type::real_single ? 110 : 1000;
  const double scale = std::ldexp(1.0, c.one_of({0, 0, extreme, -extreme}));

  Dealt factors(c, scale * a);
  // What lies below B is not input.
  Plain padded = Plain::identity(std::max(m, n), b.rows) * (scale * b);
  for (Index j = 0; j < b.columns; ++j) {
    for (Index i = b.rows; i < padded.rows; ++i) padded(i, j) = NAN;
  }
  Dealt solution(c, padded);
  EXPECT_EQ(gels(c.grid, operation, factors, solution), 0);
  const Plain x = solution.collect().part(0, 0, applied.columns, 3);
  if (tall) {
    EXPECT_TRUE(c.is_small(applied.op(adjoint) * (applied * x - b), a.norm() * b.norm(), m + n));
  } else {
    EXPECT_TRUE(c.is_small(x - known, known.norm(), m + n));
  }
}

TEST(LeastSquares, SolvesTallAndWideSystemsAtAnyScale) { sweep(check_least_squares); }

TEST(LeastSquares, ReportsALostRankAndTakesTheZeroMatrix) {
  on_grid(2, 2, Type::real_double, [](Case& c) {
    Plain a = c.matrix(9, 6);
    std::fill_n(&a(0, 3), a.rows, 0);
    Dealt deficient(c, a);
    Dealt zero(c, 0.0 * a);
    Dealt b(c, c.matrix(9, 2));
    EXPECT_EQ(gels(c.grid, as_is, deficient, b), 4);
    EXPECT_EQ(gels(c.grid, as_is, zero, b), 0);
    EXPECT_EQ(b.collect().norm(), 0);
  });
}

// Several of the back end's own panels, so that look-ahead has work to overlap.
TEST(Solvers, TakeSeveralFullPanels) {
  if (target == Target::late) GTEST_SKIP() << "its panels are narrow";
  for (const int side : {1, 2}) {
    if (target == Target::emulator && side > 1) continue;
    on_grid(side, side, Type::real_double, [](Case& c) {
      const Index n = c.grid.device() == Device::gpu ? 600 : 300;
      const dense::Layout layout{n, n, c.one_of({8, 150})};
      const Plain a = c.positive_definite(n);
      const Plain general = c.matrix(n, n);
      const Plain b = c.matrix(n, 2);
      for (int method = 0; method < 3; ++method) {
        const Plain& system = method == 0 ? a : general;
        Dealt factors(c, system, layout);
        Dealt solution(c, b, {n, 2, layout.row_block});
        PivotStore store(c, factors);
        if (method == 0) {
          EXPECT_EQ(potrf(c.grid, Triangle::lower, factors), 0);
          potrs(c.grid, Triangle::lower, factors, solution);
        } else if (method == 1) {
          EXPECT_EQ(getrf(c.grid, factors, store.pivots()), 0);
          getrs(c.grid, as_is, factors, store.pivots(), solution);
        } else {
          EXPECT_EQ(gels(c.grid, as_is, factors, solution), 0);
        }
        const Plain x = solution.collect();
        EXPECT_TRUE(c.is_small(system * x - b, system.norm() * x.norm(), 1)) << method;
      }
    });
  }
}

}  // namespace
}  // namespace corbel::test
