#include "solver/settings.hpp"

#include <corbel/error.hpp>

#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>
#include <omp.h>

namespace corbel {
namespace {

constexpr double double_tolerance = 1e-14;
constexpr double single_tolerance = 1e-5;
/// Rounding the entries of a singular matrix, and then a product with it, leaves about this many
/// epsilons in the place of zero.
constexpr double singularity_epsilons = 4;

void require(bool holds, const char* option, double value, const char* range) {
  if (!holds) throw InputError(fmt::format("the {} is {}; it must be {}", option, value, range));
}

void check_permutation(const std::vector<std::int32_t>& permutation, std::int64_t n) {
  if (std::ssize(permutation) != n) {
    throw InputError(fmt::format("the permutation has {} entries, but the matrix has {} rows",
                                 permutation.size(), n));
  }
  std::vector<bool> seen(n);
  for (std::int64_t k = 0; k < n; ++k) {
    const std::int32_t row = permutation[k];
    const bool in_range = row >= 0 && row < n;
    if (!in_range || seen[row]) {
      throw InputError(fmt::format(
          "entry {} of the permutation is {}, which is {}; it must hold each of 0 to {} once", k,
          row, in_range ? "a repeat" : "out of range", n - 1));
    }
    seen[row] = true;
  }
}

}  // namespace

Settings::Settings(Options options, double machine_epsilon)
    : Options(std::move(options)), epsilon(machine_epsilon) {
  const bool is_single = epsilon > std::numeric_limits<double>::epsilon();
  if (is_single) precision = Precision::full;
  if (!tolerance) tolerance = is_single ? single_tolerance : double_tolerance;
  if (!singularity_threshold) singularity_threshold = singularity_epsilons * epsilon;
  if (!permutation.empty()) ordering = Ordering::given;
  if (threads == 0) threads = omp_get_max_threads();

  require(*tolerance > 0 && *tolerance < 1, "tolerance", *tolerance, "above 0 and below 1");
  require(*singularity_threshold >= 0 && *singularity_threshold < 1, "singularity threshold",
          *singularity_threshold, "at least 0 and below 1");
  require(pivot_threshold > 0 && pivot_threshold <= 0.5, "pivot threshold", pivot_threshold,
          "above 0 and at most 0.5");
  require(threads > 0, "number of threads", threads, "positive, or 0 for the default");
  require(memory_limit >= 0, "memory limit", static_cast<double>(memory_limit),
          "positive, or 0 for none");
  require(regularization.size >= 0 && std::isfinite(regularization.size),
          "size of the regularization", regularization.size, "finite and at least 0");
  for (const std::int8_t sign : regularization.signs) {
    require(sign >= -1 && sign <= 1, "sign of a regularized row", sign, "1, -1 or 0");
  }
}

void Settings::check_size(std::int64_t n) const {
  if (ordering == Ordering::given) check_permutation(permutation, n);
  if (!regularization.signs.empty() && std::ssize(regularization.signs) != n) {
    throw InputError(fmt::format("the regularization has {} signs, but the matrix has {} rows",
                                 regularization.signs.size(), n));
  }
}

}  // namespace corbel
