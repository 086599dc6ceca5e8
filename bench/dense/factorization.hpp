// The three factorizations as the dense benchmarks run them, on a seeded matrix in double
// precision.
#pragma once

#include <corbel/dense.hpp>

#include <functional>
#include <span>
#include <vector>

namespace corbel::bench {

enum class Method { potrf, getrf, geqrf };
inline constexpr Method methods[] = {Method::potrf, Method::getrf, Method::geqrf};

const char* name_of(Method method);
double flops_of(Method method, std::int64_t n);

/// Each column is a window on one pool of random numbers, so that no rank needs the whole matrix.
/// For potrf the lower triangle stands for the matrix, and the diagonal is n.
class RandomMatrix {
 public:
  RandomMatrix(Method method, std::int64_t n);

  [[nodiscard]] double operator()(std::int64_t i, std::int64_t j) const {
    return definite_ && i == j ? static_cast<double>(starts_.size()) : pool_[starts_[j] + i];
  }

  [[nodiscard]] std::vector<double> local_part(const dense::Grid& grid,
                                               const dense::Layout& layout) const;
  /// ‖A x - 1‖∞ / (‖A‖∞ ‖x‖∞).
  [[nodiscard]] double backward_error(std::span<const double> x) const;

 private:
  bool definite_;
  std::vector<double> pool_;
  std::vector<std::int64_t> starts_;
};

/// Corbel's factorization of a square matrix, in place.
class Factorization {
 public:
  Factorization(dense::Grid& grid, Method method, dense::View a)
      : grid_(grid), method_(method), a_(a), pivots_(a.rows), tau_(a.rows) {}

  void factor();
  void solve(dense::View b);
  [[nodiscard]] const double* tau() const { return tau_.data(); }
  /// The x of A x = 1, on rank 0.
  [[nodiscard]] std::vector<double> solve_for_ones();

 private:
  dense::Grid& grid_;
  Method method_;
  dense::View a_;
  std::vector<int> pivots_;
  std::vector<double> tau_;
};

/// A program's `main`, for up to two positive arguments: the order and the block size.
int run_benchmark(int argc, char** argv, std::int64_t n, std::int64_t block,
                  const std::function<void(std::int64_t n, std::int64_t block)>& body);

}  // namespace corbel::bench
