// Matrices made to break pivoting: zero and tiny diagonals, singular blocks, and extreme scales.
#include <cmath>
#include <limits>
#include <numeric>

#include "solver/specimens.hpp"

namespace corbel::test {
namespace {

/// Floating-point numbers are fractions, so they have residues. Modulo this prime, 3 is a primitive
/// root and -1 has a square root.
constexpr Offset prime = 998'244'353;

Offset power(Offset base, Offset exponent) {
  Offset result = 1;
  for (exponent = (exponent + prime - 1) % (prime - 1); exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = result * base % prime;
    base = base * base % prime;
  }
  return result;
}

Offset residue(double value) {
  constexpr int digits = std::numeric_limits<double>::digits;
  int exponent = 0;
  const auto whole = static_cast<Offset>(std::ldexp(std::frexp(value, &exponent), digits));
  return whole == 0 ? 0 : whole % prime * power(2, exponent - digits) % prime;
}

/// By elimination without rounding. Singular values cannot tell a tiny one from zero.
template <class T>
Index exact_deficiency(const DenseMatrix<T>& a) {
  const Offset n = a.rows;
  const Offset imaginary_unit = power(3, (prime - 1) / 4);
  std::vector<Offset> m;
  m.reserve(a.values.size());
  for (const T value : a.values) {
    m.push_back((residue(std::real(value)) + imaginary_unit * residue(std::imag(value))) % prime);
  }
  Index deficiency = 0;
  for (Offset k = 0; k < n; ++k) {
    Offset row = 0;
    while (row < n && m[row + k * n] == 0) ++row;
    if (row == n) {
      ++deficiency;
      continue;
    }
    const Offset inverse = power(m[row + k * n], -1);
    for (Offset j = k + 1; j < n; ++j) {
      const Offset factor = m[row + j * n] * inverse % prime;
      for (Offset i = 0; i < n; ++i) m[i + j * n] = (m[i + j * n] - factor * m[i + k * n]) % prime;
    }
  }
  return deficiency;
}

bool is_refusal(const Error& error) {
  return error.status() == Status::singular || error.status() == Status::accuracy_not_reached;
}

template <class T>
class Torture {
 public:
  explicit Torture(std::uint64_t seed)
      : seed_(seed),
        random_(seed),
        n_(2 + random_.below(seed % 10 == 0 ? 150 : 40)),
        symmetry_(static_cast<Symmetry>(random_.below(3))) {}

  void run() {
    SCOPED_TRACE(testing::Message() << "seed " << seed_ << ", n " << n_);
    SparseMatrix<T> plain = hard_matrix();
    if (random_.below(4) == 0) plain = with_repeated_rows(plain);
    const DenseMatrix<T> dense = to_dense(plain);
    const Index deficiency = deficiency_of(dense, 1e-7);
    const bool rank_is_clear = deficiency == exact_deficiency(dense);

    // Scaling by powers of two changes neither the rank nor the inertia.
    const std::vector<int> rows = exponents();
    const std::vector<int> columns = symmetry_ == Symmetry::general ? exponents() : rows;
    const auto a = changed(
        plain, [&](Index i, Index j, T& value) { value *= std::ldexp(1.0, rows[i] + columns[j]); });
    const auto scaled = [&](std::vector<T> b) {
      for (Index i = 0; i < n_; ++i) b[i] *= std::ldexp(1.0, rows[i]);
      return b;
    };

    Options options = tested();
    options.pivot_threshold = random_.below(3) == 0 ? 0.5 : 0.01;
    options.delay_pivots = random_.below(3) == 0;
    // An analysis of other values leaves the pivots in the wrong places.
    const bool misleads = random_.below(2) == 0;
    SparseSolver solver(
        misleads ? random_matrix<T>(pattern_of(a), symmetry_, Diagonal::random, 1) : a, options);
    if (misleads) solver.refactor(a.values);
    // A singular matrix has many scalings that look equally good. Where entries differ widely, they
    // may hide its rank, and it is enough that no wrong answer is returned.
    const bool is_obscure = is_spread_ && (deficiency > 0 || !rank_is_clear);
    try {
      expect_solves(solver, a, scaled(consistent_vector(plain)));
    } catch (const Error& error) {
      if (!is_obscure || !is_refusal(error)) throw;
    }
    if (!rank_is_clear) return;
    const std::vector<T> b = scaled(random_vector<T>(n_, seed_));
    if (is_obscure) return expect_refusal_or_fit(solver, a, b);

    EXPECT_EQ(solver.report().rank_deficiency, deficiency);
    if (symmetry_ == Symmetry::hermitian) {
      EXPECT_EQ(solver.inertia(), dense_inertia(dense));
    }
    if (deficiency == 0) {
      expect_solves(solver, a, b);
    } else {
      EXPECT_TRUE(fails(Status::singular, {}, [&] { static_cast<void>(solver.solve(b)); }));
    }
  }

  /// A Schur complement is right, or else refused for a reason.
  void run_schur() {
    SCOPED_TRACE(testing::Message() << "seed " << seed_ << ", n " << n_);
    SparseMatrix<T> plain = hard_matrix();
    if (random_.below(4) == 0) plain = with_repeated_rows(plain);
    const Index q = 1 + random_.below(n_ / 2);
    std::vector<Index> order(n_);
    std::iota(order.begin(), order.end(), 0);
    const std::vector<Index> inner(order.begin(), order.end() - q);
    const DenseMatrix<T> interior = permuted(plain, inner, inner);
    const std::vector<int> scales = exponents();
    const auto a = changed(plain, [&](Index i, Index j, T& value) {
      value *= std::ldexp(1.0, scales[i] + scales[j]);
    });

    Options options = tested();
    options.schur_rows.assign(order.end() - q, order.end());
    options.delay_pivots = random_.below(3) == 0;
    const bool misleads = random_.below(2) == 0;
    SparseSolver solver(
        misleads ? random_matrix<T>(pattern_of(a), symmetry_, Diagonal::random, 1) : a, options);
    if (misleads) solver.refactor(a.values);
    SparseMatrix<T> s;
    try {
      s = solver.sparse_schur_complement();
    } catch (const Error& error) {
      if (!is_refusal(error) || (!is_spread_ && deficiency_of(interior, 1e-7) == 0)) throw;
      return;
    }
    ASSERT_EQ(exact_deficiency(interior), 0);
    if (deficiency_of(interior, 1e-7) > 0) return;  // too hard for the reference
    const DenseMatrix<T> found = to_dense(s);
    const DenseMatrix<T> expected = dense_schur_complement(to_dense(plain), q);
    double error = 0;
    double size = 0;
    for (Index k = 0; k < q * q; ++k) {
      const double scale = std::ldexp(1.0, scales[n_ - q + k % q] + scales[n_ - q + k / q]);
      error = std::max(error, std::abs(found.values[k] - expected.values[k] * scale));
      // An S that cancels to nothing is judged beside A.
      size = std::max(size, std::max(std::abs(expected.values[k]), 1.0) * scale);
    }
    // One probe may underestimate an error.
    const double estimate = solver.report().schur_error;
    const bool is_negligible = mentions(solver.report().warnings, "negligible");
    EXPECT_LE(error / size, is_negligible ? 1e-4 : std::max(1e-7, 1e3 * estimate));
  }

 private:
  /// An inconsistent b may pass only if what is wrong with it is a negligible share of it.
  static void expect_refusal_or_fit(SparseSolver<T>& solver, const SparseMatrix<T>& a,
                                    const std::vector<T>& b) {
    EXPECT_GT(solver.report().rank_deficiency, 0);
    try {
      const DenseMatrix<T> x{a.rows, 1, solver.solve(b)};
      EXPECT_LE(relative_difference(multiply(a, x, Operation::none).values, b), 1e-5);
    } catch (const Error& error) {
      EXPECT_TRUE(is_refusal(error)) << error.what();
    }
  }

  SparseMatrix<T> hard_matrix() {
    const int style = random_.below(4);
    if (style == 0) return random_saddle_point<T>(n_ - n_ / 2, n_ / 2, symmetry_, seed_);
    const Pattern pattern = random_pattern(n_, 2 + random_.below(8), seed_);
    is_spread_ = style == 2;
    const Diagonal diagonal = style == 1 ? Diagonal::zero : Diagonal::random;
    return changed(random_matrix<T>(pattern, symmetry_, diagonal, seed_),
                   [&](Index i, Index j, T& value) {
                     if (i == j && style == 2) value *= std::pow(10.0, -random_.below(12));
                   });
  }

  /// A(s, s) for a map s that is not one to one.
  SparseMatrix<T> with_repeated_rows(const SparseMatrix<T>& a) {
    const DenseMatrix<T> dense = to_dense(a);
    std::vector<Index> source(n_);
    for (Index i = 0; i < n_; ++i) source[i] = random_.below(8) == 0 ? random_.below(n_) : i;
    std::vector<Triplet<T>> entries;
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < n_; ++j) {
        const T value = dense.values[source[i] + Offset{source[j]} * n_];
        if (value != T{}) entries.push_back({i, j, value});
      }
    }
    return from_triplets(n_, std::move(entries));
  }

  /// The eigenvalues of [0 A; Aᴴ 0] are the singular values of A, with both signs.
  static Index deficiency_of(const DenseMatrix<T>& a, double zero) {
    const Offset n = a.rows;
    DenseMatrix<T> twice{2 * n, 2 * n, std::vector<T>(4 * n * n)};
    for (Offset j = 0; j < n; ++j) {
      for (Offset i = 0; i < n; ++i) {
        twice.values[i + (n + j) * 2 * n] = a.values[i + j * n];
        twice.values[n + j + i * 2 * n] = conjugate(a.values[i + j * n]);
      }
    }
    return static_cast<Index>((dense_inertia(twice, zero).zero + 1) / 2);
  }

  /// None, or a wide spread, or all near the overflow or the underflow of their products.
  std::vector<int> exponents() {
    const int style = random_.below(6);
    std::vector<int> result(n_, style == 0 ? 490 : (style == 1 ? -470 : 0));
    if (style == 2) {
      is_spread_ = true;
      for (int& exponent : result) exponent = random_.below(201) - 100;
    }
    return result;
  }

  std::uint64_t seed_;
  Random random_;
  Index n_;
  Symmetry symmetry_;
  bool is_spread_ = false;
};

void torture(int seed, bool with_schur_rows = false) {
  const auto run = [&](auto&& one) { with_schur_rows ? one.run_schur() : one.run(); };
  try {
    seed % 4 == 1 ? run(Torture<Complex>(seed)) : run(Torture<double>(seed));
  } catch (const Error& error) {
    ADD_FAILURE() << "seed " << seed << ": " << error.what();
  }
}

TEST(Torture, Pivoting) {
  for (int seed = 1; seed <= effort(40, 1000, 20'000); ++seed) torture(seed);
}

TEST(Torture, SchurComplements) {
  for (int seed = 1; seed <= effort(20, 500, 20'000); ++seed) torture(seed, true);
}

TEST(Torture, SchurComplementsThatAreZeroButForRounding) {
  for (const int seed : {962, 2369, 3393}) torture(seed, true);
}

TEST(Torture, ASchurComplementThatIsWrongOnlyInTheCallersScale) { torture(220, true); }

TEST(Torture, ANullVectorBehindAPerturbedPivotAndASmallerSingularValue) {
  Torture<Complex>(141).run();
}

TEST(Torture, SingularMatricesThatMatchingScalesWidely) {
  for (const int seed : {1107, 3856, 6933, 7706, 10'444}) torture(seed);
}

}  // namespace
}  // namespace corbel::test
