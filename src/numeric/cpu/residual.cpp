#include "numeric/cpu/residual.hpp"

#include <mutex>

#include "core/parallel.hpp"
#include "numeric/cpu/scalar.hpp"

namespace corbel::cpu {
namespace {

/// Its exponents hold any product of doubles. It is slow, so only rows that need it use it.
using Extended = long double;

template <class T, class Real>
using Widened = std::conditional_t<is_complex<T>, std::complex<Real>, Real>;

/// Within these, no sum has overflowed, and whatever underflowed is far below rounding errors.
bool is_in_safe_range(double x) { return x > 0x1p-900 && x < 0x1p900; }

/// A sum that keeps the rounding error of each addition (Knuth's two-sum).
template <class W>
struct CompensatedSum {
  W sum;
  W error = 0;

  void add(W term) {
    const W next = sum + term;
    const W taken = next - sum;
    error += (sum - (next - taken)) + (term - taken);
    sum = next;
  }
  [[nodiscard]] W value() const { return sum + error; }
};

template <class Real>
double ratio(Real numerator, Real denominator) {
  return numerator == 0 ? 0 : static_cast<double>(numerator / denominator);
}

template <class T>
struct System {
  Rows<T> a;
  const int* row_scaling;
  const int* column_scaling;
  const T* b;
  const T* x;
  T* r;

  /// Stores r[i] and raises the measures, unless Real lacks the range for this row.
  template <class Real>
  bool try_row(Index i, Real size_of_x, Real size_of_scaled_x, Residual& worst) const {
    using W = Widened<T, Real>;
    CompensatedSum<W> sum{W(b[i])};
    Real norm = 0;
    Real scaled_norm = 0;
    Real products = 0;
    for (Offset k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      const Index j = a.columns[k];
      const W value = a.value(k);
      const W product = times(value, W(x[j]));
      const Real size = modulus(value);
      sum.add(-product);
      norm += size;
      scaled_norm += scaled(size, column_scaling[j]);
      products += modulus(product);
    }
    const Real size_of_b = modulus(W(b[i]));
    const Real plain = norm * size_of_x + size_of_b;
    // The row's own scaling cancels from the scaled error.
    const Real equilibrated = scaled_norm * size_of_scaled_x + size_of_b;
    if constexpr (std::is_same_v<Real, double>) {
      if (!is_in_safe_range(plain) || !is_in_safe_range(equilibrated) ||
          !is_in_safe_range(scaled_norm) || !is_in_safe_range(products + size_of_b)) {
        return false;
      }
    }
    r[i] = static_cast<T>(sum.value());
    const Real size = is_finite(r[i]) ? modulus(sum.value()) : Real(HUGE_VAL);
    const auto in_scaled_rows = [&](Real value) {
      return std::isfinite(value) ? static_cast<double>(scaled(value, row_scaling[i])) : HUGE_VAL;
    };
    const auto error = [&](Real bound) { return std::isinf(size) ? HUGE_VAL : ratio(size, bound); };
    keep_worst(worst, {error(plain), error(equilibrated), error(products + size_of_b),
                       in_scaled_rows(size), in_scaled_rows(size_of_b), 0});
    return true;
  }
};

/// ‖x‖∞ and ‖C⁻¹ x‖∞ over some rows.
template <class Real, class T>
std::pair<Real, Real> norms_of(const int* column_scaling, const T* x, Offset begin, Offset end) {
  std::pair<Real, Real> most{0, 0};
  for (Offset j = begin; j < end; ++j) {
    const Real size = is_finite(x[j]) ? modulus(Widened<T, Real>(x[j])) : Real(HUGE_VAL);
    most.first = std::max(most.first, size);
    most.second = std::max(most.second, scaled(size, -column_scaling[j]));
  }
  return most;
}

template <class Real, class T>
Widened<T, Real> row_product(const Rows<T>& a, Index i, const T* x) {
  using W = Widened<T, Real>;
  CompensatedSum<W> sum{W(0)};
  for (Offset k = a.starts[i]; k < a.starts[i + 1]; ++k) {
    sum.add(times(W(a.value(k)), W(x[a.columns[k]])));
  }
  return sum.value();
}

}  // namespace

void keep_worst(Residual& worst, const Residual& other) {
  worst.backward_error = std::max(worst.backward_error, other.backward_error);
  worst.scaled_error = std::max(worst.scaled_error, other.scaled_error);
  worst.componentwise = std::max(worst.componentwise, other.componentwise);
  worst.scaled_r = std::max(worst.scaled_r, other.scaled_r);
  worst.scaled_b = std::max(worst.scaled_b, other.scaled_b);
  worst.scaled_x = std::max(worst.scaled_x, other.scaled_x);
}

template <class T>
VectorNorms measure_norms(Index n, const int* column_scaling, const T* x, int threads) {
  VectorNorms most;
  std::mutex mutex;
  parallel_chunks(threads, n, row_grain, [&](Offset begin, Offset end, int /*thread*/) {
    const auto quick = norms_of<double>(column_scaling, x, begin, end);
    const bool safe = is_in_safe_range(quick.first) && is_in_safe_range(quick.second);
    const auto norms = safe ? std::pair<Extended, Extended>(quick)
                            : norms_of<Extended>(column_scaling, x, begin, end);
    const std::lock_guard lock(mutex);
    most.plain = std::max(most.plain, norms.first);
    most.scaled = std::max(most.scaled, norms.second);
  });
  return most;
}

template <class T>
Residual measure_residual(const Rows<T>& a, const int* row_scaling, const int* column_scaling,
                          const T* b, const T* x, VectorNorms norms, T* r, int threads) {
  const System<T> system{a, row_scaling, column_scaling, b, x, r};
  std::mutex mutex;
  const auto x_norm = static_cast<double>(norms.plain);
  const auto scaled_x_norm = static_cast<double>(norms.scaled);
  const bool safe = is_in_safe_range(x_norm) && is_in_safe_range(scaled_x_norm);
  Residual worst;
  parallel_chunks(threads, a.n, row_grain, [&](Offset begin, Offset end, int /*thread*/) {
    Residual here;
    for (auto i = static_cast<Index>(begin); i < end; ++i) {
      if (safe && system.try_row(i, x_norm, scaled_x_norm, here)) continue;
      system.try_row(i, norms.plain, norms.scaled, here);
    }
    const std::lock_guard lock(mutex);
    keep_worst(worst, here);
  });
  worst.scaled_x = scaled_x_norm;
  if (std::isinf(norms.plain)) {
    worst.backward_error = worst.scaled_error = worst.componentwise = HUGE_VAL;
  }
  return worst;
}

template <class T>
void multiply_rows(const Rows<T>& a, const T* x, T* y, int threads) {
  parallel_for(threads, a.n, row_grain, [&](Index i) {
    const auto quick = row_product<double>(a, i, x);
    y[i] =
        is_finite(quick) ? static_cast<T>(quick) : static_cast<T>(row_product<Extended>(a, i, x));
  });
}

#define INSTANTIATE(T)                                                                           \
  template Residual measure_residual(const Rows<T>&, const int*, const int*, const T*, const T*, \
                                     VectorNorms, T*, int);                                      \
  template VectorNorms measure_norms(Index, const int*, const T*, int);                          \
  template void multiply_rows(const Rows<T>&, const T*, T*, int);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
