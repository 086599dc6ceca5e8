#include "gpu/comparison.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/core.h>

#include "gpu/contender.hpp"
#include "problem.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

constexpr double strict_tolerance = 1e-14;
/// A peer's refactor and solve counts only as accurate as this: a Newton step needs an answer.
constexpr double lax_tolerance = 1e-10;

/// A figure on which the solvers are compared.
struct Measure {
  const char* title;
  double Result::*ours;
  double Result::*peer = ours;
  double unit = 1e-3;  ///< of the table
  bool is_time = true;
};

constexpr std::array measures{
    Measure{"analysis", &Result::analysis},
    Measure{"factor", &Result::factor},
    Measure{"refactor", &Result::refactor},
    Measure{"solve", &Result::solve},
    Measure{"solve 16", &Result::solve_many},
    Measure{"first solve", &Result::first_solve},
    Measure{"first, auto", &Result::first_automatic, &Result::first_solve},
    Measure{"refactor + solve", &Result::refactor_solve},
    Measure{"MiB", &Result::peak_bytes, &Result::peak_bytes, 1 << 20, false},
    Measure{"Gflop", &Result::flops, &Result::flops, 1e9, false},
};

constexpr std::array other_titles{"backward error", "TFLOP/s", "% DGEMM", "% bandwidth", "notes"};

bool solved_to(const Result& result, double tolerance) {
  return result.failure.empty() && result.backward_error <= tolerance;
}

/// Our speed-up for a time, our multiple of the peer for a size; NaN where the two do not compare.
double ratio(const Measure& measure, const Comparison& both) {
  if (!both.ours.failure.empty() || !both.peer.failure.empty()) return NAN;
  if (measure.ours == &Result::refactor_solve && !solved_to(both.peer, lax_tolerance)) return NAN;
  const double ours = both.ours.*measure.ours;
  const double peer = both.peer.*measure.peer;
  if (!(ours > 0 && peer > 0)) return NAN;
  return measure.is_time ? peer / ours : ours / peer;
}

void print_counts(std::span<const Result> results, bool models) {
  for (const char* solver : {corbel_name, peer_name}) {
    int all = 0;
    int strict = 0;
    int lax = 0;
    int failed = 0;
    for (const Result& result : results) {
      if (result.solver != solver || is_model(result.problem) != models) continue;
      ++all;
      strict += solved_to(result, strict_tolerance);
      lax += solved_to(result, lax_tolerance);
      failed += !result.failure.empty();
    }
    if (all == 0) continue;
    fmt::print("- {}, of {}: {} solved to {}, {} to {}, {} failed, {} worse with no error.\n",
               solver, all, strict, strict_tolerance, lax, lax_tolerance, failed,
               all - lax - failed);
  }
}

void print_means(std::span<const Comparison> comparisons, bool models) {
  bool has_header = false;
  for (const Measure& measure : measures) {
    std::vector<double> ratios;
    std::vector<std::string> names;
    for (const Comparison& comparison : comparisons) {
      const double value = ratio(measure, comparison);
      if (std::isnan(value) || is_model(comparison.ours.problem) != models) continue;
      ratios.push_back(value);
      names.push_back(comparison.ours.problem);
    }
    if (ratios.empty()) continue;
    if (!has_header)
      print_header({"measure", "ratio", "geometric mean", "problems", "worst", "on"});
    has_header = true;
    const auto worst = measure.is_time ? std::min_element(ratios.begin(), ratios.end())
                                       : std::max_element(ratios.begin(), ratios.end());
    print_row({measure.title, measure.is_time ? "times as fast" : "times as much",
               figure(geometric_mean(ratios)), std::to_string(ratios.size()), figure(*worst),
               names[worst - ratios.begin()]});
  }
}

}  // namespace

void print_result_header() {
  fmt::print(
      "\nTimes are medians in ms. A ratio is {0}'s time over {1}'s, or {1}'s size over {0}'s.\n",
      peer_name, corbel_name);
  Cells titles{"problem", "solver"};
  for (const Measure& measure : measures) titles.emplace_back(measure.title);
  titles.insert(titles.end(), other_titles.begin(), other_titles.end());
  print_header(titles);
}

void print_result(const Result& result, const Card& card) {
  Cells cells{result.problem, result.solver};
  for (const Measure& measure : measures)
    cells.push_back(figure(result.*measure.ours / measure.unit));
  const double flop_rate = result.flops / result.factor;
  // A solve reads L twice, or L and U once each.
  const double read_rate = 2 * result.factor_nonzeros * result.scalar_bytes / result.solve;
  cells.insert(cells.end(),
               {scientific(std::fmax(result.backward_error, result.backward_error_many)),
                figure(flop_rate / 1e12), figure(100 * flop_rate / card.dgemm_flops),
                figure(100 * read_rate / card.copy_bandwidth),
                result.failure.empty() ? result.notes : "FAILED: " + result.failure});
  print_row(cells);
}

void print_ratios(const Comparison& comparison) {
  Cells cells{"", "ratio"};
  for (const Measure& measure : measures) cells.push_back(figure(ratio(measure, comparison)));
  cells.resize(cells.size() + other_titles.size());
  print_row(cells);
}

void print_summary(std::span<const Result> results, std::span<const Comparison> comparisons) {
  for (const bool models : {true, false}) {
    const auto belongs = [&](const Result& result) { return is_model(result.problem) == models; };
    if (std::none_of(results.begin(), results.end(), belongs)) continue;
    fmt::print("\n{}:\n\n", models ? "Model problems" : "Matrix files");
    print_counts(results, models);
    print_means(comparisons, models);
  }
}

}  // namespace corbel::bench
