#include "products/checksum.hpp"

#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "products/configurations.hpp"

namespace corbel::products {
namespace {

using Row = Weighing::Row;

/// The weights have random signs and are below 1. So by Hoeffding's inequality, errors that are all
/// at their bounds exceed this many times their 2-norm in one row of 10⁷; real ones are far less.
constexpr double safety = 6;

struct Rounding {
  double relative;
  double absolute;  ///< among subnormal numbers
};

Rounding rounding_of(Element type) {
  constexpr Rounding of_types[] = {{0x1p-53, 0x1p-1022}, {0x1p-24, 0x1p-126}, {0x1p-11, 0x1p-25},
                                   {0x1p-8, 0x1p-126},   {0x1p-4, 0x1p-10},   {0x1p-3, 0x1p-17}};
  return of_types[static_cast<int>(type)];
}

/// Bounds the error of one entry of A B, and of its part in the checksums, over ‖aᵢ‖₂ ‖bⱼ‖₂.
double error_of_sums(const Card& card, const Gemm& gemm) {
  const auto depth = static_cast<double>(gemm.depth());
  double error = (depth + 8) * rounding_of(sum_type(gemm.left.type)).relative +
                 (depth + static_cast<double>(gemm.d.columns)) * 0x1p-53;
  if (uses_tensor_cores(card, gemm)) {
    if (gemm.arithmetic == Arithmetic::tf32) error += 0x1p-10;
    // Hopper's 8-bit instructions keep about 14 bits of the sums of one stage.
    if (bytes_of(gemm.left.type) == 1) error += 0x1p-11;
  }
  return error;
}

/// The 2-norm of a row, or a bound on it where squares leave the range of doubles.
double norm_of(const Row& row, Offset length) {
  const bool in_range = row.largest > 0x1p-480 && row.largest < 0x1p480;
  return in_range ? std::sqrt(row.squares) : row.largest * std::sqrt(static_cast<double>(length));
}

std::vector<double> random_weights(Offset count) {
  std::minstd_rand generator;
  std::vector<double> weights(count);
  for (double& weight : weights) {
    const double size = 0.5 + static_cast<double>(generator()) * 0x1p-32;
    weight = generator() > std::minstd_rand::max() / 2 ? size : -size;
  }
  return weights;
}

double read_scale(Backend& backend, const float* scale) {
  float value = 1;
  if (scale != nullptr) backend.copy_bytes(&value, scale, sizeof value);
  return value;
}

}  // namespace

void verify_checksums(Backend& backend, Workspace& workspace, const Gemm& gemm, const char* rows) {
  const Offset m = gemm.d.rows;
  const Offset n = gemm.d.columns;
  const Offset k = gemm.depth();
  const Offset all_rows = gemm.batch * m;
  // The rows of A, C, the bias and D, then those of B, then the weights.
  std::vector<Row> results(4 * all_rows + gemm.batch * k);
  const auto result_bytes = static_cast<Offset>(results.size() * sizeof(Row));
  auto* there = reinterpret_cast<Row*>(workspace.reserve(result_bytes + n * sizeof(double)));
  Row* of_b = there + 4 * all_rows;
  auto* weights = reinterpret_cast<double*>(there + results.size());
  backend.fill(there, 0, result_bytes);
  backend.copy_bytes(weights, random_weights(n).data(), n * sizeof(double));

  if (k > 0) {
    constexpr Offset spacing = sizeof(Row) / sizeof(double);
    backend.weigh({gemm.right.transposed(), gemm.batch, weights, 1, 0, of_b});
    backend.weigh({gemm.left, gemm.batch, &of_b->sum, spacing, spacing * k, there});
  }
  Row* next = there;
  for (const MatmulInput& term : {gemm.c, gemm.bias, MatmulInput(gemm.d)}) {
    next += all_rows;
    if (term.data != nullptr) backend.weigh({term, gemm.batch, weights, 1, 0, next});
  }
  backend.copy_bytes(results.data(), there, result_bytes);

  const double alpha =
      gemm.alpha * read_scale(backend, gemm.scale_a) * read_scale(backend, gemm.scale_b);
  const double scale = read_scale(backend, gemm.scale_d);
  const double of_sums = error_of_sums(backend.card(), gemm);
  const Rounding of_sum = rounding_of(sum_type(gemm.left.type));
  const Rounding of_result = rounding_of(gemm.d.type);
  const double of_terms = 4 * of_sum.relative + static_cast<double>(n) * 0x1p-53;
  const double underflow =
      std::sqrt(static_cast<double>(n)) *
      (of_result.absolute + std::abs(scale * alpha) * static_cast<double>(k) * of_sum.absolute);

  for (Offset l = 0; l < gemm.batch; ++l) {
    double norm_of_b = 0;
    for (Offset j = 0; j < k; ++j) {
      norm_of_b = std::hypot(norm_of_b, norm_of(results[4 * all_rows + l * k + j], n));
    }
    for (Offset i = 0; i < m; ++i) {
      const auto row = [&](int matrix) { return results[matrix * all_rows + l * m + i]; };
      const auto [a, c, bias, d] = std::array{row(0), row(1), row(2), row(3)};
      const double expected = scale * (alpha * a.sum + gemm.beta * c.sum + bias.sum);
      const double inside = std::abs(alpha) * of_sums * norm_of(a, k) * norm_of_b +
                            of_terms * (std::abs(gemm.beta) * norm_of(c, n) + norm_of(bias, n));
      const double allowed = safety * (std::abs(scale) * inside + underflow +
                                       (of_result.relative + of_terms) * norm_of(d, n));
      if (std::isfinite(d.sum) && std::abs(d.sum - expected) <= allowed) continue;
      const std::string place = fmt::format("{} {} of product {}", rows, i, l);
      throw AccuracyError(
          std::isfinite(expected)
              ? fmt::format("{} has the checksum {} where {} ± {:.1e} is due: an entry is wrong, "
                            "has overflowed or was never written; check the card with `corbel "
                            "doctor`",
                            place, d.sum, expected, allowed)
              : fmt::format("{} cannot be verified, since its inputs hold NaN or Inf", place));
    }
  }
}

}  // namespace corbel::products
