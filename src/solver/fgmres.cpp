// Flexible GMRES (Saad, 1993): x += Z y, where Z = M⁻¹ V and y minimizes ‖R (r - op(A) Z y)‖₂.
#include <array>
#include <cmath>

#include "core/log.hpp"
#include "solver/refinement.hpp"

namespace corbel {
namespace {

/// Each step holds two more vectors. Factors that need longer cycles are better replaced.
constexpr int cycle_length = 16;
constexpr int most_cycles = 4;
/// The estimate is of another norm than the error's, so a cycle aims this much lower.
constexpr double margin = 0.05;

/// The least-squares problem min ‖e₁ - H y‖₂ for a Hessenberg H, kept triangular by rotations.
template <class Number>
class Hessenberg {
 public:
  /// `column` has one entry more than H has columns so far, and `below` is under its last.
  void append(std::vector<Number> column, double below) {
    for (std::size_t i = 0; i < rotations_.size(); ++i) {
      rotations_[i].apply(column[i], column[i + 1]);
    }
    const double length = std::hypot(std::abs(column.back()), below);
    rotations_.push_back({column.back() / length, below / length});
    column.back() = length;
    columns_.push_back(std::move(column));
    right_.push_back(0);
    rotations_.back().apply(right_[right_.size() - 2], right_.back());
  }

  [[nodiscard]] double residual() const { return std::abs(right_.back()); }

  [[nodiscard]] std::vector<Number> solution() const {
    std::vector<Number> y(right_.begin(), right_.end() - 1);
    for (std::size_t j = y.size(); j-- > 0;) {
      y[j] /= columns_[j][j];
      for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  struct Rotation {
    Number cosine;
    double sine;

    void apply(Number& a, Number& b) const {
      const Number upper = conjugate(cosine) * a + sine * b;
      b = cosine * b - sine * a;
      a = upper;
    }
  };

  std::vector<std::vector<Number>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<Number> right_{Number(1)};
};

template <class T>
class Cycle {
 public:
  Cycle(Iterate<T>& iterate, DenseView<T> space)
      : iterate_(iterate),
        executor_(*iterate.workbench.executor),
        v_(columns_of(space, 0, cycle_length)),
        z_(columns_of(space, cycle_length, cycle_length)),
        w_(columns_of(space, 2 * cycle_length)) {}

  /// Tries to shrink one column's residual by `reduction`. Returns the number of steps.
  int run(Offset column, double reduction) {
    // Dividing by the largest entry first keeps the sum of squares in range.
    const double largest = iterate_.residuals[column].scaled_r;
    divide(columns_of(iterate_.r, column), largest, w_.data);
    double length = length_of_w();
    const double size = largest * length;
    Hessenberg<Number> hessenberg;
    int steps = 0;
    for (; steps < cycle_length && length > 0 && hessenberg.residual() > reduction; ++steps) {
      divide(w_, length, columns_of(v_, steps).data);
      executor_.apply_inverse(iterate_.operation, columns_of(v_, steps), columns_of(z_, steps),
                              false);
      executor_.multiply(iterate_.operation, columns_of(z_, steps).data, w_.data);
      std::vector<Number> projections = orthogonalize(columns_of(v_, 0, steps + 1));
      length = length_of_w();
      hessenberg.append(std::move(projections), length);
    }
    if (steps == 0 || !std::isfinite(hessenberg.residual())) return steps;
    std::vector<Number> y = hessenberg.solution();
    for (Number& coefficient : y) coefficient *= size;
    executor_.combine(columns_of(z_, 0, steps), y, 1, columns_of(iterate_.x, column).data);
    iterate_.measure(column);
    return steps;
  }

 private:
  using Number = DoubleOf<T>;

  void divide(DenseView<const T> from, double divisor, T* to) {
    executor_.combine(from, std::array{Number(1 / divisor)}, 0, to);
  }

  double length_of_w() {
    return std::sqrt(std::real(executor_.scaled_dots(iterate_.operation, w_, w_.data).front()));
  }

  /// Classical Gram-Schmidt, twice, which is as accurate as the modified one and waits less.
  std::vector<Number> orthogonalize(DenseView<const T> basis) {
    std::vector<Number> projections(basis.columns);
    for (int pass = 0; pass < 2; ++pass) {
      std::vector<Number> dots = executor_.scaled_dots(iterate_.operation, basis, w_.data);
      for (std::size_t i = 0; i < dots.size(); ++i) {
        projections[i] += dots[i];
        dots[i] = -dots[i];
      }
      executor_.combine(basis, dots, 1, w_.data);
    }
    return projections;
  }

  Iterate<T>& iterate_;
  Executor<T>& executor_;
  DenseView<T> v_;
  DenseView<T> z_;
  DenseView<T> w_;
};

}  // namespace

template <class T>
int fgmres(Iterate<T>& iterate, Offset column, double target) {
  const Residual& residual = iterate.residuals[column];
  Block<T> space(*iterate.workbench.executor, iterate.workbench.n);
  int steps = 0;
  double previous = std::numeric_limits<double>::infinity();
  for (int cycle = 0; cycle < most_cycles; ++cycle) {
    const double error = error_of(residual);
    if (error <= target || !(error < previous / 2) || residual.scaled_r == 0) break;
    previous = error;
    steps +=
        Cycle<T>(iterate, space.reserve(2 * cycle_length + 1)).run(column, margin * target / error);
    log_line(LogLevel::iteration, "FGMRES step {}: error {:.1e}, scaled {:.1e}", steps,
             residual.backward_error, residual.scaled_error);
  }
  return steps;
}

#define INSTANTIATE(T) template int fgmres<T>(Iterate<T>&, Offset, double);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
