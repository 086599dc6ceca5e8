// What every implementation of Executor must do.
#include <corbel/error.hpp>

#include <algorithm>
#include <numeric>

#include "numeric/contract.hpp"
#include "support/random.hpp"

namespace corbel::test {
namespace {

using ExecutorContract = BackendTest;
using Complex = std::complex<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// A matrix in an executor's memory, with gaps between its columns.
template <class T>
struct Resident {
  Executor<T>& executor;
  Storage storage;
  DenseView<T> view;

  Resident(Executor<T>& owner, const DenseMatrix<T>& host)
      : executor(owner),
        storage(owner.allocate((host.rows + 3) * host.columns * sizeof(T))),
        view{static_cast<T*>(storage.get()), host.rows, host.columns, host.rows + 3} {
    executor.copy(host.view(), view);
  }

  [[nodiscard]] std::vector<T> values() const {
    DenseMatrix<T> host{view.rows, view.columns, std::vector<T>(view.rows * view.columns)};
    executor.copy(view, host.view());
    return host.values;
  }
};

template <class T>
std::unique_ptr<Executor<T>> executor_for(const Pattern& pattern, const ValueMap& map,
                                          Offset memory_limit = 0) {
  return backend::make_executor<T>(std::make_shared<const Pattern>(pattern),
                                   std::make_shared<const ValueMap>(map), {2, memory_limit});
}

/// An executor that holds a matrix and its factors.
template <class T>
struct Loaded {
  std::unique_ptr<Executor<T>> executor;
  FactorRequest request;
  FactorOutcome outcome;

  Loaded(const SparseMatrix<T>& a, Method method, Precision precision = Precision::full,
         const AnalysisRequest& analysis = {})
      : executor(executor_for<T>(pattern_of(a), {std::ssize(a.values), {}, {}})),
        request(request_for<T>(method, Pivoting::local)) {
    executor->plan(structure_for(pattern_of(a), method, analysis), precision);
    refactor(a);
  }

  void refactor(const SparseMatrix<T>& a) {
    executor->load(a.values.data(), false, {});
    outcome = executor->factor(request);
  }

  [[nodiscard]] std::vector<T> solve(const DenseMatrix<T>& b,
                                     Operation operation = Operation::none) const {
    const Resident<T> x(*executor, b);
    executor->apply_inverse(operation, x.view, x.view, false);
    return x.values();
  }

  [[nodiscard]] std::vector<Residual> measure(const DenseMatrix<T>& b, const DenseMatrix<T>& x,
                                              Operation operation = Operation::none,
                                              std::vector<T>* r = nullptr) const {
    const Resident<T> out(*executor, b);
    auto measures = executor->residual(operation, Resident<T>(*executor, b).view,
                                       Resident<T>(*executor, x).view, out.view);
    if (r != nullptr) *r = out.values();
    return measures;
  }
};

/// Multiplies rows and columns by powers of two up to 2^±spread.
template <class T>
SparseMatrix<T> badly_scaled(SparseMatrix<T> a, Method method, int spread) {
  const auto factor = [&](Index seed) {
    return std::ldexp(RealOf<T>(1), Random(seed).below(2 * spread + 1) - spread);
  };
  change_entries(a, [&](Index i, Index j, T& value) {
    value *= factor(i) * factor(method == Method::lu ? -j : j);
  });
  return a;
}

TEST_F(ExecutorContract, LoadsThroughTheValueMap) {
  for_each_scalar([]<class T>(T) {
    const auto given = random_dense<T>(4, 1, 1);
    const std::vector<T>& v = given.values;
    const auto loaded = [&](const ValueMap& map, bool hermitian, std::vector<double> shift = {}) {
      const auto executor = executor_for<T>(dense_pattern(2), map);
      const Resident<T> resident(*executor, given);
      EXPECT_TRUE(executor->can_address(resident.view.data));
      executor->load(v.data(), hermitian, shift);
      const Array<T> from_host = executor->values();
      executor->load(resident.view.data, hermitian, shift);
      EXPECT_EQ(executor->values(), from_host);
      return std::vector<T>(from_host.begin(), from_host.end());
    };
    using Values = std::vector<T>;
    EXPECT_EQ(loaded({4, {}, {}}, true), v);
    EXPECT_EQ(loaded({4, {}, {}}, false, {2, -3}), (Values{v[0] + T(2), v[1], v[2], v[3] - T(3)}));
    EXPECT_EQ(loaded({4, {}, {6, 3, 2, 0}}, false), (Values{v[3], v[1], v[1], v[0]}));
    EXPECT_EQ(loaded({4, {}, {6, 3, 2, 0}}, true), (Values{v[3], conjugate(v[1]), v[1], v[0]}));
    EXPECT_EQ(loaded({4, {0, 2, 4, 6, 6}, {0, 6, 3, 5, 2, 4}}, true),
              (Values{v[0] + v[3], conjugate(v[1] + v[2]), v[1] + v[2], T(0)}));
  });
}

TEST_F(ExecutorContract, SolvesInEveryPrecisionAndOperation) {
  for_each_method([]<class T>(T, Method method) {
    const auto a = badly_scaled(
        easy_matrix<T>(random_pattern(90, 4, 2, method != Method::lu), method, 3), method, 3);
    for (const Precision precision : {Precision::full, Precision::mixed}) {
      if (precision == Precision::mixed && std::is_same_v<T, SingleOf<T>>) continue;
      const Loaded<T> loaded(a, method, precision);
      const double unit = precision == Precision::full ? epsilon<T> : epsilon<float>;
      for (const Operation operation : all_operations) {
        const auto b = random_dense<T>(90, operation == Operation::none ? 35 : 1, 4);
        const auto x = loaded.solve(b, operation);
        EXPECT_LE(backward_error(a, b.values, x, operation), 100 * unit);
        EXPECT_EQ(loaded.solve(b, operation), x);
      }
    }
  });
}

TEST_F(ExecutorContract, FollowsAMatchingOfTheRows) {
  for_each_scalar([]<class T>(T) {
    // Row i of a dominant matrix becomes row i + 5.
    constexpr Index n = 80;
    auto dominant = easy_matrix<T>(random_pattern(n, 4, 5, false), Method::lu, 6);
    std::vector<Triplet<T>> entries;
    std::vector<Index> row_of_column(n);
    change_entries(dominant, [&](Index i, Index j, T& value) {
      row_of_column[i] = (i + 5) % n;
      entries.push_back({row_of_column[i], j, value});
    });
    const auto a = badly_scaled(from_triplets(n, entries), Method::lu, 3);
    AnalysisRequest analysis;
    analysis.row_of_column = row_of_column;
    const Loaded<T> loaded(a, Method::lu, Precision::full, analysis);
    const auto b = random_dense<T>(n, 3, 7);
    for (const Operation operation : all_operations) {
      EXPECT_LE(backward_error(a, b.values, loaded.solve(b, operation), operation),
                100 * epsilon<T>);
    }
  });
}

TEST_F(ExecutorContract, RefinesSinglePrecisionFactorsAtAnyScale) {
  const auto a = easy_matrix<double>(grid_pattern(9, 8), Method::lu, 8);
  const Loaded<double> loaded(a, Method::lu, Precision::mixed);
  auto b = random_dense<double>(72, 3, 9);
  for (Index i = 0; i < 72; ++i) {
    b.values[i] *= 1e200;
    b.values[i + 72] *= 1e-200;
  }
  Executor<double>& executor = *loaded.executor;
  const Resident<double> rhs(executor, b);
  const Resident<double> x(executor, b);
  const Resident<double> r(executor, b);
  executor.apply_inverse(Operation::none, rhs.view, x.view, false);
  EXPECT_GT(backward_error(a, b.values, x.values()), 1e-12) << "the factors are not single";
  for (int step = 0; step < 2; ++step) {
    executor.residual(Operation::none, rhs.view, x.view, r.view);
    executor.apply_inverse(Operation::none, r.view, x.view, true);
  }
  EXPECT_LE(backward_error(a, b.values, x.values()), 1e-15);
}

TEST_F(ExecutorContract, ScalesAndReportsTheScaledDeterminant) {
  for_each_method([]<class T>(T, Method method) {
    const auto a = badly_scaled(easy_matrix<T>(grid_pattern(7, 6), method, 10), method, 4);
    const Loaded<T> loaded(a, method);
    const Scaling scaling = loaded.executor->scaling();
    EXPECT_TRUE(method == Method::lu || scaling.rows == scaling.columns);
    auto scaled = a;
    std::vector<double> row_maxima(a.rows);
    change_entries(scaled, [&](Index i, Index j, T& value) {
      value *= std::ldexp(RealOf<T>(1), scaling.rows[i] + scaling.columns[j]);
      row_maxima[i] = std::max<double>(row_maxima[i], std::abs(value));
    });
    const bool cholesky = method == Method::cholesky;
    EXPECT_GE(*std::min_element(row_maxima.begin(), row_maxima.end()), cholesky ? 0.5 : 1.0 / 16);
    EXPECT_LT(*std::max_element(row_maxima.begin(), row_maxima.end()), cholesky ? 2 : 4);
    const auto expected = dense_determinant(to_dense(scaled));
    const Determinant found = loaded.executor->determinant();
    EXPECT_NEAR(found.log_magnitude, expected.log_magnitude, 1e3 * epsilon<T>);
    EXPECT_LE(std::abs(found.phase - expected.sign), 1e3 * epsilon<T>);
  });
}

TEST_F(ExecutorContract, StartsFromTheGivenScaling) {
  // Both this scaling and none are fixed points of the iteration.
  const auto a = from_triplets<double>(2, {{0, 0, 1.0}, {1, 1, 1.0}});
  Loaded<double> loaded(a, Method::lu);
  loaded.executor->set_scaling({{40, -7}, {-40, 7}});
  loaded.refactor(a);
  EXPECT_EQ(loaded.executor->scaling().rows, (Array<int>{40, -7}));
  EXPECT_EQ(loaded.solve({2, 1, {3, 5}}), (std::vector<double>{3, 5}));
}

TEST_F(ExecutorContract, WorksNearOverflowAndUnderflow) {
  for_each_method([]<class T>(T, Method method) {
    using Limits = std::numeric_limits<RealOf<T>>;
    for (const int exponent : {Limits::max_exponent - 5, Limits::min_exponent + 8}) {
      auto a = easy_matrix<T>(grid_pattern(6, 5), method, 11);
      for (T& value : a.values) value *= std::ldexp(RealOf<T>(1), exponent);
      const Loaded<T> loaded(a, method);
      const auto b = multiply(a, random_dense<T>(30, 1, 12));
      DenseMatrix<T> x{30, 1, loaded.solve(b)};
      EXPECT_LE(backward_error(a, b.values, x.values), 30 * epsilon<T>);
      EXPECT_LE(loaded.measure(b, x)[0].backward_error, 30 * epsilon<T>);
      x.values[7] += T(1);
      const double expected = backward_error(a, b.values, x.values);
      EXPECT_NEAR(loaded.measure(b, x)[0].backward_error, expected, 1e-4 * expected);
    }
  });
}

TEST_F(ExecutorContract, FindsTheFirstValueThatIsNotFinite) {
  for_each_method([]<class T>(T, Method method) {
    auto a = easy_matrix<T>(grid_pattern(5, 5), method, 13);
    Loaded<T> loaded(a, method);
    EXPECT_EQ(loaded.outcome.non_finite, none);
    a.values[77] = std::numeric_limits<RealOf<T>>::infinity();
    loaded.refactor(a);
    EXPECT_EQ(loaded.outcome.non_finite, 77);
    a.values[20] = std::numeric_limits<RealOf<T>>::quiet_NaN();
    loaded.refactor(a);
    EXPECT_EQ(loaded.outcome.non_finite, 20);
  });
}

/// The definitions in Residual, on a dense copy.
template <class T>
Residual measure_densely(const SparseMatrix<T>& a, Scaling scaling, Operation operation, const T* b,
                         const T* x) {
  const auto dense = to_dense(a);
  const Offset n = a.rows;
  if (operation != Operation::none) std::swap(scaling.rows, scaling.columns);
  Residual m;
  double x_norm = 0;
  for (Offset j = 0; j < n; ++j) {
    x_norm = std::max(x_norm, std::abs(Complex(x[j])));
    m.scaled_x = std::max(m.scaled_x, std::ldexp(std::abs(Complex(x[j])), -scaling.columns[j]));
  }
  for (Offset i = 0; i < n; ++i) {
    Complex r = b[i];
    const double b_size = std::abs(r);
    double plain = b_size;
    double scaled = b_size;
    double products = b_size;
    for (Offset j = 0; j < n; ++j) {
      const Complex entry = dense.values[operation == Operation::none ? i + j * n : j + i * n];
      r -= (operation == Operation::conjugate_transpose ? conj(entry) : entry) * Complex(x[j]);
      plain += std::abs(entry) * x_norm;
      scaled += std::ldexp(std::abs(entry), scaling.columns[j]) * m.scaled_x;
      products += std::abs(entry * Complex(x[j]));
    }
    m.backward_error = std::max(m.backward_error, std::abs(r) / plain);
    m.scaled_error = std::max(m.scaled_error, std::abs(r) / scaled);
    m.componentwise = std::max(m.componentwise, std::abs(r) / products);
    m.scaled_r = std::max(m.scaled_r, std::ldexp(std::abs(r), scaling.rows[i]));
    m.scaled_b = std::max(m.scaled_b, std::ldexp(b_size, scaling.rows[i]));
  }
  return m;
}

TEST_F(ExecutorContract, MeasuresResiduals) {
  for_each_method([]<class T>(T, Method method) {
    constexpr Index n = 50;
    const auto a = badly_scaled(
        easy_matrix<T>(random_pattern(n, 5, 14, method != Method::lu), method, 15), method, 4);
    const Loaded<T> loaded(a, method);
    const auto b = random_dense<T>(n, 3, 16);
    const auto x = random_dense<T>(n, 3, 17);
    for (const Operation operation : all_operations) {
      std::vector<T> r;
      const auto found = loaded.measure(b, x, operation, &r);
      auto expected_r = multiply(a, x, operation).values;
      for (std::size_t k = 0; k < r.size(); ++k) expected_r[k] = b.values[k] - expected_r[k];
      EXPECT_LE(relative_difference(r, expected_r), 8 * epsilon<T>);
      ASSERT_EQ(found.size(), 3U);
      for (const Offset k : {0, 1, 2}) {
        const Residual expected = measure_densely(a, loaded.executor->scaling(), operation,
                                                  &b.values[k * n], &x.values[k * n]);
        for (const auto measure :
             {&Residual::backward_error, &Residual::scaled_error, &Residual::componentwise,
              &Residual::scaled_r, &Residual::scaled_b, &Residual::scaled_x}) {
          EXPECT_NEAR(found[k].*measure / expected.*measure, 1, 100 * epsilon<T>);
        }
      }
    }
  });
}

TEST_F(ExecutorContract, ResidualsOfZeroAreZeroAndOfNanInfinite) {
  for_each_scalar([]<class T>(T) {
    const Loaded<T> loaded(random_spd<T>(20, 18), Method::cholesky);
    DenseMatrix<T> b{20, 4, std::vector<T>(80)};
    DenseMatrix<T> x = b;
    x.values[23] = b.values[47] = std::numeric_limits<RealOf<T>>::quiet_NaN();
    x.values[79] = std::numeric_limits<RealOf<T>>::infinity();
    const auto found = loaded.measure(b, x);
    for (const int k : {0, 1, 2, 3}) {
      const double expected = k == 0 ? 0 : infinity;
      EXPECT_EQ(found[k].backward_error, expected) << k;
      EXPECT_EQ(found[k].scaled_error, expected) << k;
      EXPECT_EQ(found[k].componentwise, expected) << k;
      EXPECT_EQ(found[k].scaled_b, k == 2 ? infinity : 0) << k;
    }
  });
}

TEST_F(ExecutorContract, SumsALongRowAccurately) {
  // Added one by one, every term after the first would be rounded away.
  constexpr Index n = 4097;
  std::vector<Triplet<double>> entries{{0, 0, 1.0}};
  for (Index j = 1; j < n; ++j) entries.insert(entries.end(), {{0, j, 0x1p-55}, {j, j, 1.0}});
  const Loaded<double> loaded(from_triplets(n, entries), Method::lu);
  const DenseMatrix<double> x{n, 1, std::vector<double>(n, 1.0)};
  DenseMatrix<double> b = x;
  b.values[0] += 0x1p-43;
  EXPECT_LE(loaded.measure(b, x)[0].backward_error, 4 * epsilon<double>);
}

TEST_F(ExecutorContract, ProvidesKrylovOperations) {
  for_each_scalar([]<class T>(T) {
    constexpr Index n = 70;
    using Wide = DoubleOf<T>;
    const auto a = badly_scaled(easy_matrix<T>(grid_pattern(10, 7), Method::lu, 19), Method::lu, 4);
    const Loaded<T> loaded(a, Method::lu);
    Executor<T>& executor = *loaded.executor;
    const Scaling scaling = executor.scaling();
    const auto v = random_dense<T>(n, 3, 20);
    const auto w = random_dense<T>(n, 1, 21);
    const Resident<T> basis(executor, v);
    const Resident<T> vector(executor, w);
    const Resident<T> y(executor, {n, 1, std::vector<T>(n, T(NAN))});

    const std::vector<Wide> coefficients = random_dense<Wide>(3, 1, 22).values;
    executor.combine(basis.view, coefficients, 0, y.view.data);
    executor.combine(basis.view, coefficients, -3, y.view.data);
    std::vector<T> sum(n);
    for (Index k = 0; k < 3 * n; ++k) sum[k % n] -= T(2) * T(coefficients[k / n]) * v.values[k];
    EXPECT_LE(relative_difference(y.values(), sum), 20 * epsilon<T>);

    for (const Operation operation : all_operations) {
      executor.multiply(operation, vector.view.data, y.view.data);
      EXPECT_LE(relative_difference(y.values(), multiply(a, w, operation).values), 8 * epsilon<T>);
      const auto& exponents = operation == Operation::none ? scaling.rows : scaling.columns;
      std::vector<Wide> dots(3);
      for (Index k = 0; k < 3 * n; ++k) {
        dots[k / n] += conjugate(Wide(v.values[k])) * Wide(w.values[k % n]) *
                       std::ldexp(1.0, 2 * exponents[k % n]);
      }
      EXPECT_LE(
          relative_difference(executor.scaled_dots(operation, basis.view, vector.view.data), dots),
          100 * epsilon<T>);
    }
  });
}

TEST_F(ExecutorContract, KeepsToItsMemoryLimitAndStaysUsable) {
  const auto a = easy_matrix<double>(grid_pattern(12, 12), Method::cholesky, 23);
  const Loaded<double> unlimited(a, Method::cholesky);
  const Offset needed = unlimited.executor->peak_bytes();
  EXPECT_GT(needed, std::ssize(a.values) * Offset{sizeof(double)});

  const Offset limit = 2 * needed;
  const auto executor = executor_for<double>(pattern_of(a), {std::ssize(a.values), {}, {}}, limit);
  EXPECT_THROW((void)executor->allocate(limit + 1), MemoryError);
  const auto factor = [&] {
    executor->load(a.values.data(), false, {});
    executor->plan(structure_for(pattern_of(a), Method::cholesky), Precision::full);
    return executor->factor(unlimited.request);
  };
  Storage hog = executor->allocate(needed + needed / 2);
  EXPECT_THROW(factor(), MemoryError);
  hog.reset();
  EXPECT_EQ(factor().failed_position, none);
  EXPECT_EQ(executor->determinant().log_magnitude, unlimited.executor->determinant().log_magnitude);
  EXPECT_LE(executor->peak_bytes(), limit);
}

TEST_F(ExecutorContract, RefactorsInTheSameMemory) {
  const Pattern pattern = grid_pattern(12, 12);
  Loaded<double> loaded(easy_matrix<double>(pattern, Method::lu, 24), Method::lu);
  const Offset peak = loaded.executor->peak_bytes();
  const auto a = easy_matrix<double>(pattern, Method::lu, 25);
  loaded.refactor(a);
  EXPECT_EQ(loaded.executor->peak_bytes(), peak);
  const auto b = random_dense<double>(144, 1, 26);
  EXPECT_LE(backward_error(a, b.values, loaded.solve(b)), 30 * epsilon<double>);
}

}  // namespace
}  // namespace corbel::test
