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

/// `rule` says what the list must hold.
void check_distinct(const std::vector<std::int32_t>& rows, std::int64_t n, const char* name,
                    const char* rule) {
  std::vector<bool> seen(n);
  for (std::int64_t k = 0; k < std::ssize(rows); ++k) {
    const std::int32_t row = rows[k];
    const bool in_range = row >= 0 && row < n;
    if (!in_range || seen[row]) {
      throw InputError(
          fmt::format("entry {} of the {} is {}, which is {}; it must hold {} 0 to {} once", k,
                      name, row, in_range ? "a repeat" : "out of range", rule, n - 1));
    }
    seen[row] = true;
  }
}

void check_permutation(const std::vector<std::int32_t>& permutation, std::int64_t n) {
  if (std::ssize(permutation) != n) {
    throw InputError(fmt::format("the permutation has {} entries, but the matrix has {} rows",
                                 permutation.size(), n));
  }
  check_distinct(permutation, n, "permutation", "each of");
}

}  // namespace

Settings::Settings(Options options, double machine_epsilon)
    : Options(std::move(options)), epsilon(machine_epsilon) {
  const bool is_single = epsilon > std::numeric_limits<double>::epsilon();
  if (is_single) precision = Precision::full;
  set_tolerance(tolerance.value_or(is_single ? single_tolerance : double_tolerance));
  if (!singularity_threshold) singularity_threshold = singularity_epsilons * epsilon;
  if (!permutation.empty()) ordering = Ordering::given;
  if (threads == 0) threads = omp_get_max_threads();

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
  require(async_refinement_steps >= 0 && async_refinement_steps <= most_refinement_steps,
          "number of asynchronous refinement steps", async_refinement_steps, "from 0 to 20");
  if (!allocator.allocate != !allocator.release) {
    throw InputError("the allocator has only one of its functions; give both, or neither");
  }
}

void Settings::set_tolerance(double value) {
  require(value > 0 && value < 1, "tolerance", value, "above 0 and below 1");
  tolerance = value;
}

Standards Settings::standards(Precision of_factors) const {
  const double factor_epsilon =
      of_factors == Precision::mixed ? std::numeric_limits<float>::epsilon() : epsilon;
  return {epsilon, factor_epsilon, *tolerance, *singularity_threshold};
}

void Settings::check_alike(const Settings& other) const {
  const auto require_same = [](bool is_same, const char* option) {
    if (is_same) return;
    throw InputError(fmt::format(
        "the two solvers differ in their {}, so they cannot share an analysis; call analyse",
        option));
  };
  require_same(kind == other.kind, "kind");
  require_same(ordering == other.ordering && permutation == other.permutation, "ordering");
  require_same(regularization.signs == other.regularization.signs &&
                   regularization.size == other.regularization.size,
               "regularization");
  require_same(schur_rows == other.schur_rows, "Schur rows");
}

void Settings::check_size(std::int64_t n) const {
  if (ordering == Ordering::given) check_permutation(permutation, n);
  check_distinct(schur_rows, n, "list of Schur rows", "any of");
  if (!regularization.signs.empty() && std::ssize(regularization.signs) != n) {
    throw InputError(fmt::format("the regularization has {} signs, but the matrix has {} rows",
                                 regularization.signs.size(), n));
  }
}

}  // namespace corbel
