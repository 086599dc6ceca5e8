#include "products/refinement.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

namespace corbel::products {
namespace {

/// Scaled columns have 1-norms of up to 2 to this power. That keeps a large matrix's entries above
/// the subnormal numbers of f16, and leaves room for growth below its largest.
constexpr int scaled_exponent = 11;
/// Right-hand sides refined together.
constexpr Offset block_columns = 256;
/// Refinement gives up after this many steps, as LAPACK's does, or when two fail to halve the
/// error.
constexpr int most_steps = 30;
constexpr int most_stalls = 2;

/// A huge x has a small backward error whatever b is. So where ‖A‖ ‖x‖ / ‖b‖ of the scaled system
/// is above the first of these, one more correction must be small beside x. Above the second, A is
/// within rounding of a singular matrix.
constexpr double doubtful_growth = 1e10;
constexpr double singular_growth = 0.25 / std::numeric_limits<double>::epsilon();
constexpr double largest_last_correction = 0.01;

/// The power of two that brings a positive size into [1/2, 1), as far as the exponents allow.
double scale_for(double size) {
  return std::ldexp(1.0, std::clamp(-std::ilogb(size) - 1, -1000, 1000));
}

double ratio(double numerator, double denominator) {
  return numerator == 0 ? 0 : numerator / denominator;
}

void require_nonzero(const std::vector<double>& norms, const char* line) {
  const auto zero = std::find(norms.begin(), norms.end(), 0.0);
  if (zero != norms.end()) {
    throw SingularError(fmt::format("A is singular: its {} {} is zero; check how it was assembled",
                                    line, zero - norms.begin()));
  }
}

}  // namespace

DenseSystem::DenseSystem(Engine& engine, const MatmulInput& a)
    : engine_(engine), a_(a), n_(a.rows), x_(engine.backend()), y_(engine.backend()) {
  row_norms_ = absolute_sums(Operation::none, std::vector<double>(n_, 1));
  for (Offset i = 0; i < n_; ++i) {
    if (!std::isfinite(row_norms_[i])) {
      throw InputError(fmt::format(
          "row {} of A holds NaN or Inf, or its magnitudes have no finite sum; check its entries",
          i));
    }
  }
  require_nonzero(row_norms_, "row");
  for (const double norm : row_norms_) row_scales_.push_back(scale_for(norm));
  column_scales_ = absolute_sums(Operation::transpose, row_scales_);
  require_nonzero(column_scales_, "column");
  for (double& scale : column_scales_) scale = scale_for(scale);
  scaled_norms_ = absolute_sums(Operation::none, column_scales_);
  for (Offset i = 0; i < n_; ++i) {
    row_scales_[i] = std::ldexp(row_scales_[i], scaled_exponent);
    scaled_norm_ = std::max(scaled_norm_, row_scales_[i] * scaled_norms_[i]);
  }
}

Refined DenseSystem::solve(Element type, DenseView<const double> b, DenseView<double> x,
                           double tolerance) {
  DenseLu lu(engine_, a_, row_scales_, column_scales_, type);
  Refined all;
  for (Offset first = 0; first < b.columns; first += block_columns) {
    const Offset count = std::min(block_columns, b.columns - first);
    const Refined block =
        refine(lu, {b.data + first * n_, n_, count}, {x.data + first * n_, n_, count}, tolerance);
    if (block.status != Status::ok) return block;
    all.backward_error = std::max(all.backward_error, block.backward_error);
    all.steps = std::max(all.steps, block.steps);
  }
  return all;
}

Refined DenseSystem::refine(DenseLu& lu, DenseView<const double> b, DenseView<double> x,
                            double tolerance) {
  const Offset size = n_ * b.columns;
  std::vector<double> r(b.data, b.data + size);
  std::fill_n(x.data, size, 0.0);
  std::vector<Measures> measures(b.columns);
  double least = HUGE_VAL;
  Refined result;
  for (int stalls = 0;; ++result.steps) {
    double worst = result.backward_error = 0;
    for (Offset j = 0; j < b.columns; ++j) {
      measures[j] = measure(b.data + j * n_, x.data + j * n_, r.data() + j * n_);
      result.backward_error = std::max(result.backward_error, measures[j].error);
      worst = std::max({worst, measures[j].error, measures[j].scaled_error});
    }
    if (worst <= tolerance) break;
    if (worst > least / 2) ++stalls;
    least = std::min(least, worst);
    if (std::isinf(worst)) return {Status::singular, worst, result.steps};
    if (stalls == most_stalls || result.steps == most_steps) {
      return {Status::accuracy_not_reached, least, result.steps};
    }
    correct(lu, {r.data(), n_, b.columns}, measures);
    for (Offset k = 0; k < size; ++k) x.data[k] += column_scales_[k % n_] * r[k];
    std::copy_n(b.data, size, r.begin());
    multiply(Operation::none, Entries::plain, -1, x, 1, r.data());
  }

  const auto growth = [&](const Measures& m) {
    return scaled_norm_ * ratio(m.scaled_x, m.scaled_b);
  };
  const auto is_doubtful = [&](const Measures& m) { return growth(m) > doubtful_growth; };
  if (std::none_of(measures.begin(), measures.end(), is_doubtful)) return result;
  correct(lu, {r.data(), n_, b.columns}, measures);
  for (Offset k = 0; k < size; ++k) {
    const Measures& m = measures[k / n_];
    const bool settled = std::abs(r[k]) <= largest_last_correction * m.scaled_x;
    if (is_doubtful(m) && (!settled || growth(m) > singular_growth))
      result.status = Status::singular;
  }
  return result;
}

void DenseSystem::multiply(Operation operation, Entries entries, double alpha,
                           DenseView<const double> x, double beta, double* y) {
  const Offset size = n_ * x.columns;
  double* there = beta != 0 ? y_.assign(y, size) : y_.reserve<double>(size);
  engine_.multiply(operated(region_of(a_, 1), operation), {scalar_type_of<double>,
                                                           {x_.assign(x.data, size), n_, x.columns},
                                                           {there, n_, x.columns},
                                                           entries,
                                                           alpha,
                                                           beta});
  engine_.backend().copy_bytes(y, there, size * sizeof(double));
}

std::vector<double> DenseSystem::absolute_sums(Operation operation,
                                               const std::vector<double>& weights) {
  std::vector<double> sums(n_);
  multiply(operation, Entries::absolute, 1, {weights.data(), n_}, 0, sums.data());
  return sums;
}

auto DenseSystem::measure(const double* b, const double* x, const double* r) const -> Measures {
  Measures result{};
  double norm_of_x = 0;
  for (Offset i = 0; i < n_; ++i) {
    if (!std::isfinite(x[i]) || !std::isfinite(r[i])) return {HUGE_VAL, HUGE_VAL, 0, 0, 0};
    norm_of_x = std::max(norm_of_x, std::abs(x[i]));
    result.scaled_x = std::max(result.scaled_x, std::abs(x[i]) / column_scales_[i]);
  }
  for (Offset i = 0; i < n_; ++i) {
    const double size = std::abs(r[i]);
    // A bound that overflowed would pass any residual.
    const auto error = [&](double products) {
      return ratio(size, std::min(products + std::abs(b[i]), std::numeric_limits<double>::max()));
    };
    result.error = std::max(result.error, error(row_norms_[i] * norm_of_x));
    result.scaled_error = std::max(result.scaled_error, error(scaled_norms_[i] * result.scaled_x));
    result.scaled_r = std::max(result.scaled_r, row_scales_[i] * size);
    result.scaled_b = std::max(result.scaled_b, row_scales_[i] * std::abs(b[i]));
  }
  return result;
}

void DenseSystem::correct(DenseLu& lu, DenseView<double> r,
                          const std::vector<Measures>& measures) const {
  // Each residual is brought near 1, where single precision has the range for it.
  std::vector<double> scales;
  for (const Measures& m : measures) scales.push_back(m.scaled_r > 0 ? scale_for(m.scaled_r) : 1);
  for (Offset j = 0; j < r.columns; ++j) {
    double* column = r.data + j * n_;
    for (Offset i = 0; i < n_; ++i) column[i] = column[i] * row_scales_[i] * scales[j];
  }
  lu.solve(r);
  for (Offset k = 0; k < n_ * r.columns; ++k) r.data[k] /= scales[k / n_];
}

}  // namespace corbel::products
