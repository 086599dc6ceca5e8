// The matrix and its factors applied to vectors in host memory, for the rare and slow diagnoses.
#pragma once

#include <corbel/options.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "solver/workbench.hpp"

namespace corbel {

template <class T>
using HostVector = std::vector<DoubleOf<T>>;

/// The largest modulus; infinite if there is a NaN.
template <class Number>
double largest(const std::vector<Number>& v) {
  double result = 0;
  for (const Number& entry : v) {
    const double size = std::abs(entry);
    result = std::isnan(size) ? std::numeric_limits<double>::infinity() : std::max(result, size);
  }
  return result;
}

/// uᴴ v.
template <class Number>
Number dot(const std::vector<Number>& u, const std::vector<Number>& v) {
  Number sum = 0;
  for (std::size_t i = 0; i < u.size(); ++i) sum += conjugate(u[i]) * v[i];
  return sum;
}

// The same two for vectors of which other ranks may hold rows.

template <class Number>
double largest(const Fellows& fellows, const std::vector<Number>& v) {
  return fellows.most(largest(v));
}

template <class Number>
Number dot(const Fellows& fellows, const std::vector<Number>& u, const std::vector<Number>& v) {
  Number sum = dot(u, v);
  fellows.sum(std::span(&sum, 1));
  return sum;
}

/// y += alpha x.
template <class Number>
void add_multiple(double alpha, const std::vector<Number>& x, std::vector<Number>& y) {
  for (std::size_t i = 0; i < x.size(); ++i) y[i] += alpha * x[i];
}

template <class Number>
void scale_by(double alpha, std::vector<Number>& x) {
  for (Number& entry : x) entry *= alpha;
}

/// B = R op(A) C, and M, which is B as the factors have it.
template <class T>
class HostOperator {
 public:
  using Vector = HostVector<T>;
  enum class Side { plain, adjoint };

  /// `scaling` is that of A, whatever the operation.
  HostOperator(Workbench<T>& workbench, Scaling scaling, Operation operation = Operation::none);

  /// B v or Bᴴ v.
  Vector multiply(const Vector& v, Side side = Side::plain);
  /// M⁻¹ v or M⁻ᴴ v.
  Vector solve(const Vector& v, Side side = Side::plain);
  /// v - M⁻¹ B v, the error after a step of refinement, or v - M⁻ᴴ Bᴴ v.
  Vector error_left(Vector v, Side side = Side::plain);
  /// The largest |B v|ᵢ / (‖row i of B‖₁ ‖v‖∞).
  double shrinkage(const Vector& v);

  /// R r, from the executor's memory.
  Vector scaled_residual(DenseView<const T> r);
  /// Adds C M⁻¹ v to x, in the executor's memory.
  void correct(const Vector& v, DenseView<T> x);

 private:
  /// op(A)ᴴ, where `conjugated` says to conjugate the vector before and after.
  struct Product {
    Operation operation;
    bool conjugated;
    const Array<int>& rows;
    const Array<int>& columns;
  };

  [[nodiscard]] Product product(Side side) const;
  /// Moves v · 2^(sign · exponents) between the host and the executor.
  void upload(const Vector& v, const Array<int>& exponents, int sign, bool conjugated,
              DenseView<T> to);
  Vector download(DenseView<const T> from, const Array<int>& exponents, int sign, bool conjugated);

  Executor<T>& executor_;
  Scaling scaling_;
  Operation operation_;
  std::vector<T> staging_;
  Block<T> block_;
  DenseView<T> input_;
  DenseView<T> output_;
};

}  // namespace corbel
