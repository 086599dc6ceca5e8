#include "solver/host_operator.hpp"

#include <utility>

namespace corbel {
namespace {

template <class Number>
Number times_power_of_two(Number value, int exponent, bool conjugated) {
  if constexpr (is_complex<Number>) {
    const double imaginary = std::ldexp(value.imag(), exponent);
    return {std::ldexp(value.real(), exponent), conjugated ? -imaginary : imaginary};
  } else {
    return std::ldexp(value, exponent);
  }
}

}  // namespace

template <class T>
HostOperator<T>::HostOperator(Workbench<T>& workbench, Scaling scaling, Operation operation)
    : executor_(*workbench.executor),
      scaling_(std::move(scaling)),
      operation_(operation),
      staging_(workbench.n),
      block_(executor_, workbench.n),
      input_(columns_of(block_.reserve(2), 0)),
      output_(columns_of(block_.reserve(2), 1)) {}

template <class T>
auto HostOperator<T>::product(Side side) const -> Product {
  Operation operation = operation_;
  if (side == Side::adjoint) {
    operation = operation_ == Operation::none ? Operation::conjugate_transpose : Operation::none;
  }
  const bool conjugated = side == Side::adjoint && operation_ == Operation::transpose;
  if (operation == Operation::none) return {operation, conjugated, scaling_.rows, scaling_.columns};
  return {operation, conjugated, scaling_.columns, scaling_.rows};
}

template <class T>
void HostOperator<T>::upload(const Vector& v, const Array<int>& exponents, int sign,
                             bool conjugated, DenseView<T> to) {
  for (std::size_t i = 0; i < v.size(); ++i) {
    staging_[i] = static_cast<T>(times_power_of_two(v[i], sign * exponents[i], conjugated));
  }
  executor_.copy({staging_.data(), to.rows}, to);
}

template <class T>
auto HostOperator<T>::download(DenseView<const T> from, const Array<int>& exponents, int sign,
                               bool conjugated) -> Vector {
  executor_.copy(from, {staging_.data(), from.rows});
  Vector v(staging_.size());
  for (std::size_t i = 0; i < v.size(); ++i) {
    v[i] = times_power_of_two(DoubleOf<T>(staging_[i]), sign * exponents[i], conjugated);
  }
  return v;
}

template <class T>
auto HostOperator<T>::multiply(const Vector& v, Side side) -> Vector {
  const Product p = product(side);
  upload(v, p.columns, 1, p.conjugated, input_);
  executor_.multiply(p.operation, input_.data, output_.data);
  return download(output_, p.rows, 1, p.conjugated);
}

template <class T>
auto HostOperator<T>::solve(const Vector& v, Side side) -> Vector {
  const Product p = product(side);
  upload(v, p.rows, -1, p.conjugated, input_);
  executor_.apply_inverse(p.operation, input_, output_, false);
  return download(output_, p.columns, -1, p.conjugated);
}

template <class T>
auto HostOperator<T>::error_left(Vector v, Side side) -> Vector {
  add_multiple(-1, solve(multiply(v, side), side), v);
  return v;
}

template <class T>
double HostOperator<T>::shrinkage(const Vector& v) {
  const Product p = product(Side::plain);
  Block<T> zero(executor_, static_cast<Index>(v.size()));
  upload(Vector(v.size()), p.rows, 0, false, zero.reserve(1));
  upload(v, p.columns, 1, false, input_);
  return executor_.residual(p.operation, zero.reserve(1), input_, output_).front().scaled_error;
}

template <class T>
auto HostOperator<T>::scaled_residual(DenseView<const T> r) -> Vector {
  return download(r, product(Side::plain).rows, 1, false);
}

template <class T>
void HostOperator<T>::correct(const Vector& v, DenseView<T> x) {
  upload(v, product(Side::plain).rows, -1, false, input_);
  executor_.apply_inverse(operation_, input_, x, true);
}

#define INSTANTIATE(T) template class HostOperator<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
