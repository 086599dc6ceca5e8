#include "gpu/system.hpp"

#include <corbel/error.hpp>

#include <utility>

#include "accuracy.hpp"

namespace corbel::bench {

System::System(Problem problem, Triangle stored) : problem_(std::move(problem)) {
  operands_.kind = problem_.kind;
  operands_.triangle = problem_.kind == Kind::general ? Triangle::both : stored;
  std::visit(
      [this]<Scalar T>(const SparseMatrix<T>& a) {
        if (operands_.triangle == Triangle::lower) {
          upload(lower_triangle(a));
        } else {
          upload(a);
        }
        const std::vector<T>& b =
            b_.emplace<DenseMatrix<T>>(right_hand_sides(a, many_columns)).values;
        operands_.b = keep(b);
        operands_.x = x_.emplace(b.size() * sizeof(T)).data();
      },
      problem_.matrix);
}

template <class T>
const T* System::keep(const std::vector<T>& host) {
  return static_cast<const T*>(inputs_.emplace_back(std::as_bytes(std::span(host))).data());
}

template <Scalar T>
void System::upload(const SparseMatrix<T>& a) {
  if (!std::in_range<std::int32_t>(a.offsets.back())) {
    throw InputError("the benchmark passes 32-bit offsets, and the matrix has too many entries");
  }
  operands_.is_complex = !std::is_floating_point_v<T>;
  operands_.n = a.rows;
  operands_.entries = a.offsets.back();
  operands_.offsets = keep(std::vector<std::int32_t>(a.offsets.begin(), a.offsets.end()));
  operands_.indices = keep(a.indices);
  operands_.values = keep(a.values);
}

void System::spoil_solution() { x_->fill(0xff); }

double System::solution_error(int columns) {
  return std::visit(
      [&]<Scalar T>(const SparseMatrix<T>& a) {
        const T* b = std::get<DenseMatrix<T>>(b_).values.data();
        std::vector<T> x(a.rows * columns);
        x_->download(std::as_writable_bytes(std::span(x)));
        double error = 0;
        for (int j = 0; j < columns; ++j) {
          error = std::max(error, backward_error(a, b + j * a.rows, x.data() + j * a.rows));
        }
        return error;
      },
      problem_.matrix);
}

}  // namespace corbel::bench
