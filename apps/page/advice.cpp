#include "page/advice.hpp"

#include <fmt/core.h>

#include "core/system.hpp"
#include "wording.hpp"

namespace corbel::cli {
namespace {

using system::format_bytes;

/// A core factors this much in about a second; below it, no choice is worth a user's time.
constexpr double noticeable_flops = 2e10;
constexpr double noticeable_bytes = 1 << 30;
/// Differences this small come from rounding, or from printing too few digits.
constexpr double accidental_asymmetry = 1e-6;
/// Ten times the height that nested dissection gives to a million rows.
constexpr std::size_t tall_tree = 300;
constexpr double wide_range = 1e16;

class Adviser {
 public:
  Adviser(const Request& request, const Report& report, const Survey& survey)
      : request_(request), report_(report), survey_(survey), traits_(survey.traits) {}

  std::vector<Advice> advise() && {
    on_solvability();
    on_symmetry();
    on_pattern();
    on_pivots();
    on_cost();
    return std::move(advice_);
  }

 private:
  void add(std::string heading, std::string text, bool is_urgent = false) {
    advice_.push_back({std::move(heading), std::move(text), is_urgent});
  }

  void on_solvability() {
    if (traits_.empty_rows + traits_.empty_columns > 0) {
      add("The matrix is singular",
          fmt::format("It has {} and {} with no nonzero value, so only a consistent right-hand "
                      "side can be solved. Look for unknowns that no equation mentions.",
                      counted(traits_.empty_rows, "row"), counted(traits_.empty_columns, "column")),
          true);
    }
    const auto bytes = static_cast<double>(report_.predicted_bytes);
    const auto limit = static_cast<double>(request_.options.memory_limit);
    const bool exceeds_limit = limit > 0 && bytes > limit;
    const bool exceeds_host = report_.device == Device::cpu && bytes > survey_.available_host_bytes;
    if (exceeds_limit || exceeds_host) {
      add("It does not fit",
          fmt::format("The factorization needs {}, and {} is {}.", format_bytes(bytes),
                      exceeds_limit ? "the memory limit" : "the memory available on this host",
                      format_bytes(exceeds_limit ? limit : survey_.available_host_bytes)),
          true);
    }
    if ((exceeds_limit || exceeds_host || bytes > noticeable_bytes) &&
        request_.arithmetic == Arithmetic::double_precision) {
      add("Mixed precision halves the factors",
          "`--precision mixed` keeps them in single precision and still gives answers accurate to "
          "double. If the matrix is too ill-conditioned for that, it falls back to double.");
    }
  }

  void on_symmetry() {
    if (report_.kind != Kind::general) return;
    if (traits_.asymmetry == 0 && request_.options.kind == Kind::general) {
      add("The matrix is symmetric or Hermitian",
          "Without `--kind general`, the factorization takes half the work and memory.");
    } else if (traits_.asymmetry <= accidental_asymmetry) {
      add("The matrix is nearly symmetric",
          fmt::format("Entries differ from their mirror images by at most {:.1g} of the largest in "
                      "their rows. If that is only rounding, store one triangle: the factorization "
                      "then takes half the work and memory.",
                      traits_.asymmetry));
    } else if (traits_.mirrored_share < 0.5 && report_.factor_flops > noticeable_flops) {
      add("The pattern is far from symmetric",
          fmt::format("Only {:.0f}% of the entries have a mirror image, and Corbel factors on the "
                      "pattern of A + Aᵀ. A solver made for such patterns may fill less.",
                      100 * traits_.mirrored_share));
    }
  }

  void on_pattern() {
    const auto n = static_cast<double>(report_.n);
    if (traits_.stored_zeros > report_.nonzeros / 10) {
      add("Many stored entries are zero",
          fmt::format("{} of the {} are, and they cause fill like any other. Drop those that no "
                      "later values will need.",
                      grouped(traits_.stored_zeros), grouped(report_.nonzeros)));
    }
    if (static_cast<double>(report_.factor_nonzeros) > n * n / 3 && n >= 1000) {
      add("The factor is nearly dense",
          "More than two thirds of its triangle are filled, so sparsity saves little. A dense "
          "solver does as well, and needs no analysis.");
    } else if (traits_.dense_rows > 0) {
      add("Some rows or columns are dense",
          fmt::format("{} of them. They are eliminated last, which costs little while they are "
                      "few. Do not form AᵀA or AAᵀ of such a matrix: that would be dense.",
                      grouped(traits_.dense_rows)));
    }
    if (survey_.levels.size() > tall_tree) {
      add("The tree is tall",
          fmt::format("Its {} levels wait for one another, which leaves threads and a GPU idle.{}",
                      grouped(std::ssize(survey_.levels)),
                      report_.ordering == Ordering::nested_dissection
                          ? ""
                          : " Compare with `--ordering nested_dissection`."));
    }
  }

  void on_pivots() {
    if (traits_.zero_diagonals > 0 && traits_.empty_rows + traits_.empty_columns == 0) {
      add("The diagonal has zeros",
          fmt::format("{} of {} diagonal entries {} zero. Corbel {}, and delays pivots if it must, "
                      "which can take more memory than is predicted here.",
                      grouped(traits_.zero_diagonals), grouped(report_.n),
                      traits_.zero_diagonals == 1 ? "is" : "are",
                      report_.kind == Kind::general ? "permutes large entries onto the diagonal"
                                                    : "pairs rows for 2 x 2 pivots"));
    }
    if (traits_.largest > wide_range * traits_.smallest) {
      add("The entries span a wide range",
          fmt::format("They run from {:.1e} to {:.1e}. Corbel scales the matrix and checks the "
                      "answer row by row, but look for penalty terms and mixed units, and ask "
                      "`corbel solve --condition` how many digits to trust.",
                      traits_.smallest, traits_.largest));
    }
  }

  void on_cost() {
    if (report_.factor_flops < noticeable_flops) {
      add("This is a light factorization",
          "Starting a GPU can take longer than solving it once. To solve many matrices like it, "
          "analyse once and `refactor`, or give them to a `BatchSolver` together.");
      return;
    }
    if (request_.options.ordering == Ordering::minimum_degree) {
      add("Another ordering may do better",
          "On large meshes nested dissection needs far less work. Compare with `--ordering auto`.");
    }
    if (report_.device == Device::cpu) {
      add("A GPU may be much faster",
          fmt::format("The factors and their workspace would take {} of its memory. The CPU was "
                      "chosen here: {}. `corbel doctor` examines the machine.",
                      format_bytes(survey_.gpu_bytes), report_.device_reason));
    }
    add("Keep the analysis and the factors",
        "New values on the same pattern need only `refactor`, and right-hand sides that are solved "
        "together read the factors once.");
  }

  const Request& request_;
  const Report& report_;
  const Survey& survey_;
  const Traits& traits_;
  std::vector<Advice> advice_;
};

}  // namespace

std::vector<Advice> advise(const Request& request, const Report& report, const Survey& survey) {
  return Adviser(request, report, survey).advise();
}

}  // namespace corbel::cli
