// The partial factorizations: each must give back the front, with bounded multipliers.
#include "dense/partial.hpp"

#include "dense/algorithms.hpp"
#include "dense/call.hpp"
#include "dense/harness.hpp"

namespace corbel::test {
namespace {

using namespace cyclic;

constexpr double threshold = 0.25;

/// The front after `work`.
Plain worked(Case& c, const Plain& a, const std::function<void(const Matrix&)>& work) {
  Dealt front(c, a);
  Call::run(c.grid, "test", [&](Call& call) { work(call.matrix("A", front, Access::update)); });
  return front.collect();
}

Plain reordered(const Plain& a, const std::vector<Index>& rows, const std::vector<Index>& columns) {
  const auto source = [](const std::vector<Index>& order, Index i) {
    return i < std::ssize(order) ? order[i] : i;
  };
  Plain b = a;
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) b(i, j) = a(source(rows, i), source(columns, j));
  }
  return b;
}

/// With zeros in the first k rows and columns.
Plain complement(const Plain& f, Index k) {
  Plain mask = Plain::identity(f.rows, f.rows);
  for (Index i = 0; i < k; ++i) mask(i, i) = 0;
  return mask * f * mask;
}

void expect_bounded(const Plain& l) {
  for (const Number x : l.values)
    EXPECT_LE(std::max(std::abs(x.real()), std::abs(x.imag())), 1 / threshold);
}

/// A front in which some candidates are hopeless, since they are zero in all fully summed rows, and
/// some are weak. Returns the number of the hopeless.
Index weaken(Case& c, Plain& a, Index candidates) {
  Index hopeless = 0;
  for (Index j = 0; j < candidates && candidates < a.rows; ++j) {
    const double factor = c.one_of({1.0, 1.0, 1.0, 0.125, 0.0});
    hopeless += factor == 0 ? 1 : 0;
    for (Index i = 0; i < candidates; ++i) a(i, j) *= factor;
    for (Index i = 0; i < candidates; ++i) a(j, i) *= factor;
  }
  return hopeless;
}

TEST(Partial, CholeskyLeavesTheSchurComplement) {
  sweep([](Case& c) {
    const Index n = c.size();
    const Index k = c.random.below(n + 1);
    const Plain a = c.positive_definite(n);
    const Triangle triangle = c.one_of({Triangle::lower, Triangle::upper});
    const Plain f =
        worked(c, a,
               [&](const Matrix& front) { EXPECT_EQ(potrf(c.mesh(), triangle, front, k), 0); })
            .op(triangle == Triangle::lower ? as_is : adjoint)
            .only(Diagonals::lower());
    const Plain l = f.part(0, 0, n, k);
    EXPECT_TRUE(c.is_small((l * l.op(adjoint) + complement(f, k) - a).only(Diagonals::lower()),
                           a.norm(), 1));
  });
}

TEST(Partial, LuDelaysOnlyWhatItMust) {
  sweep([](Case& c) {
    const Index n = c.size();
    const Index candidates = c.one_of({n, n / 2, n * 3 / 4});
    Plain a = c.matrix(n, n);
    const Index hopeless = weaken(c, a, candidates);
    PartialLu lu;
    const Plain f = worked(c, a, [&](const Matrix& front) {
      lu = partial_lu(c.mesh(), front, candidates, {threshold});
    });
    const Index k = lu.eliminated;
    EXPECT_LE(k, candidates - hopeless);
    const Plain l = f.part(0, 0, n, k).only(Diagonals::lower()).with_unit_diagonal();
    const Plain u = f.part(0, 0, k, n).only(Diagonals::upper());
    expect_bounded(l);
    EXPECT_TRUE(c.is_small(l * u + complement(f, k) - reordered(a, lu.rows, lu.columns),
                           l.norm() * u.norm() + a.norm(), 1));
    for (Index j = k; j < candidates; ++j) {
      // The factor allows for the two ways in which complex entries are measured.
      double pivot = 0;
      double other = 0;
      for (Index i = k; i < n; ++i) {
        double& largest = i < candidates ? pivot : other;
        largest = std::max(largest, std::abs(f(i, j)));
      }
      EXPECT_LE(pivot, 1.5 * threshold * other);
    }
  });
}

TEST(Partial, LdlTakesPairsAndFinishesARoot) {
  sweep([](Case& c) {
    const Index n = c.size() / 2 * 2;
    const Index candidates = c.one_of({n, n, n / 2, n * 3 / 4});
    const Operation symmetry = c.one_of({transposed, adjoint});
    Plain a = c.matrix(n, n).only(Diagonals::lower());
    // With both diagonal blocks zero, every pivot is a pair of distant columns.
    const bool pairs = c.random.below(3) == 0;
    if (pairs) a = a.only({.lowest = n / 2});
    for (Index i = 0; pairs && i < n / 2; ++i) a(n / 2 + i, i) += 4;
    a = a + a.op(symmetry);
    const Index hopeless = weaken(c, a, candidates);
    PartialLdl ldl;
    const Plain f = worked(c, a.only(Diagonals::lower(), NAN), [&](const Matrix& front) {
                      ldl = partial_ldl(c.mesh(), symmetry, front, candidates, {threshold});
                    }).only(Diagonals::lower());
    const Index k = ldl.eliminated;
    EXPECT_LE(k, candidates - hopeless);
    EXPECT_TRUE(candidates < n || k == n);

    Plain d{k, k};
    for (Index i = 0; i + 1 < k; ++i) d(i + 1, i) = ldl.subdiagonal.at(i);
    d = d + d.op(symmetry);
    for (Index i = 0; i < k; ++i) d(i, i) = ldl.diagonal.at(i);
    const Plain l = f.part(0, 0, n, k);
    expect_bounded(l);
    const Plain error =
        l * d * l.op(symmetry) + complement(f, k) - reordered(a, ldl.order, ldl.order);
    EXPECT_TRUE(c.is_small(error.only(Diagonals::lower()), a.norm() + d.norm(), n));
  });
}

TEST(Partial, EliminatesNoNan) {
  on_grid(2, 2, Type::real_double, [](Case& c) {
    Plain a = c.positive_definite(9);
    a(8, 2) = NAN;
    worked(c, a, [&](const Matrix& front) {
      const PartialLdl ldl = partial_ldl(c.mesh(), adjoint, front, 6);
      EXPECT_EQ(ldl.eliminated, 5);
      EXPECT_EQ(ldl.order[5], 2);
    });
    worked(c, a, [&](const Matrix& front) {
      const PartialLu lu = partial_lu(c.mesh(), front, 6);
      EXPECT_EQ(lu.eliminated, 5);
      EXPECT_EQ(lu.columns[5], 2);
    });
  });
}

}  // namespace
}  // namespace corbel::test
