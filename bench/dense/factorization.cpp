#include "factorization.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>

namespace corbel::bench {
namespace {

/// On average, how far each column's window starts beyond the last one's.
constexpr std::int64_t window_step = 64;

}  // namespace

const char* name_of(Method method) {
  return method == Method::potrf ? "potrf" : method == Method::getrf ? "getrf" : "geqrf";
}

double flops_of(Method method, std::int64_t n) {
  return std::pow(static_cast<double>(n), 3) / 3 * (1 << static_cast<int>(method));
}

RandomMatrix::RandomMatrix(Method method, std::int64_t n)
    : definite_(method == Method::potrf), pool_(n * (window_step + 1)), starts_(n) {
  std::mt19937_64 random;
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (double& x : pool_) x = uniform(random);
  for (std::int64_t j = 0; j < n; ++j)
    starts_[j] = j * window_step + static_cast<std::int64_t>(random() % window_step);
}

std::vector<double> RandomMatrix::local_part(const dense::Grid& grid,
                                             const dense::Layout& layout) const {
  std::vector<std::int64_t> rows(local_rows(grid, layout));
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    rows[i] = dense::global_index(i, layout.row_block, grid.row(), 0, grid.rows());
  }
  std::vector<double> local;
  for (std::int64_t j = 0; j < local_columns(grid, layout); ++j) {
    const std::int64_t column =
        dense::global_index(j, layout.column_block, grid.column(), 0, grid.columns());
    for (const std::int64_t row : rows) local.push_back((*this)(row, column));
  }
  return local;
}

double RandomMatrix::backward_error(std::span<const double> x) const {
  const auto n = std::ssize(x);
  std::vector<double> residual(n, -1);
  std::vector<double> row_norms(n);
  const auto add = [&](std::int64_t i, std::int64_t j, double entry) {
    residual[i] += entry * x[j];
    row_norms[i] += std::abs(entry);
  };
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = definite_ ? j : 0; i < n; ++i) {
      add(i, j, (*this)(i, j));
      if (definite_ && i > j) add(j, i, (*this)(i, j));
    }
  }
  const auto largest = [](std::span<const double> values) {
    double result = 0;
    for (const double value : values)
      result = std::isnan(value) ? INFINITY : std::max(result, std::abs(value));
    return result;
  };
  return largest(residual) / largest(row_norms) / largest(x);
}

void Factorization::factor() {
  if (method_ == Method::geqrf) return geqrf(grid_, a_, tau_.data());
  const std::int64_t info = method_ == Method::potrf ? potrf(grid_, Triangle::lower, a_)
                                                     : getrf(grid_, a_, pivots_.data());
  if (info != 0) throw SingularError("the benchmark's matrix did not factor");
}

void Factorization::solve(dense::View b) {
  if (method_ == Method::potrf) return potrs(grid_, Triangle::lower, a_, b);
  if (method_ == Method::getrf) return getrs(grid_, Operation::none, a_, pivots_.data(), b);
  ormqr(grid_, dense::Side::left, Operation::transpose, a_, tau_.data(), b);
  trsm(grid_, dense::Side::left, Triangle::upper, Operation::none, dense::Diagonal::stored, 1, a_,
       b);
}

std::vector<double> Factorization::solve_for_ones() {
  std::vector<double> local(a_.rows, 1);
  const dense::View b{local.data(), {a_.rows, 1, a_.layout.row_block}};
  solve(b);
  std::vector<double> x(a_.rows);
  gather(grid_, b, 0, x.data(), a_.rows);
  return x;
}

int run_benchmark(int argc, char** argv, std::int64_t n, std::int64_t block,
                  const std::function<void(std::int64_t n, std::int64_t block)>& body) try {
  if (argc > 1) n = std::atoi(argv[1]);
  if (argc > 2) block = std::atoi(argv[2]);
  if (argc > 3 || n < 1 || block < 1) {
    std::fprintf(stderr, "Usage: %s [ORDER [BLOCK]]\n", argv[0]);
    return 2;
  }
  body(n, block);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

}  // namespace corbel::bench
