// corbel_bench: Corbel and cuDSS on the same systems in one run. Exits with 1 if a row of Corbel's
// is a failure, and with 2 on bad usage.
#include <corbel/error.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include <fmt/core.h>
#include <omp.h>

#include "gpu/comparison.hpp"
#include "gpu/measure.hpp"
#include "gpu/settings.hpp"

namespace corbel::bench {
namespace {

class Benchmark {
 public:
  explicit Benchmark(Settings settings) : settings_(std::move(settings)), card_(measure_card()) {
    for (const std::string& file : settings_.reuse) {
      for (const TsvRow& row : read_tsv(file)) earlier_.push_back(from_tsv(row));
    }
    if (!settings_.tsv.empty()) tsv_.emplace(settings_.tsv, tsv_titles());

    fmt::print("{}, {} host threads.", card_.name, omp_get_max_threads());
    if (has_gpu()) {
      fmt::print(" DGEMM runs at {} TFLOP/s, a copy at {} TB/s.", figure(card_.dgemm_flops / 1e12),
                 figure(card_.copy_bandwidth / 1e12));
    }
    fmt::print("\n\n");
    if (settings_.run_corbel) {
      contenders_.push_back(corbel_contender(settings_.time_automatic, !settings_.unchecked));
    }
    try {
      if (settings_.run_peer) contenders_.push_back(cudss_contender());
    } catch (const DeviceError& error) {
      fmt::print("- {} is not run: {}.\n", peer_name, error.what());
    }
    for (const Contender& each : contenders_)
      fmt::print("- {}: {}.\n", each.name, each.description);
    for (const std::string& file : settings_.reuse) fmt::print("- Rows of {} are reused.\n", file);
  }

  /// Whether Corbel solved every problem.
  bool run() {
    print_result_header();
    for (const std::string& source : list_sources(settings_.sources)) {
      compare_on(source);
      if (!card_is_usable()) break;
    }
    print_summary(results_, comparisons_);
    if (!card_is_usable()) {
      fmt::print("\nStopped by a fault on the card. To go on, pass the TSV file to --reuse.\n");
      return false;
    }
    return std::none_of(results_.begin(), results_.end(), [](const Result& result) {
      return result.solver == corbel_name && !result.failure.empty();
    });
  }

 private:
  void compare_on(const std::string& source) {
    std::optional<System> system;
    const auto ours = result_of(corbel_name, source, system);
    const auto peer = card_is_usable() ? result_of(peer_name, source, system) : std::nullopt;
    if (ours && peer) print_ratios(comparisons_.emplace_back(Comparison{*ours, *peer}));
  }

  /// Finds or measures a result, and records it. The first measurement loads `system`.
  std::optional<Result> result_of(const std::string& solver, const std::string& source,
                                  std::optional<System>& system) {
    Result result;
    result.problem = problem_name(source);
    result.solver = solver;
    const auto earlier = std::find_if(earlier_.begin(), earlier_.end(), [&](const Result& each) {
      return each.problem == result.problem && each.solver == solver;
    });
    const auto contender = std::find_if(contenders_.begin(), contenders_.end(),
                                        [&](const Contender& each) { return each.name == solver; });
    if (earlier != earlier_.end()) {
      result = *earlier;
    } else if (contender == contenders_.end()) {
      return std::nullopt;
    } else {
      try {
        if (!system) system.emplace(load_problem(source, settings_.indefinite), settings_.triangle);
        measure_warm(*contender, *system, result);
      } catch (const std::exception& error) {
        result.failure = error.what();
      }
    }
    print_result(result, card_);
    if (tsv_) tsv_->write(to_tsv(result));
    return results_.emplace_back(std::move(result));
  }

  void measure_warm(const Contender& contender, System& system, Result& result) {
    const Operands& operands = system.operands();
    result.kind = to_string(operands.kind);
    result.n = static_cast<double>(operands.n);
    result.scalar_bytes = operands.is_complex ? sizeof(std::complex<double>) : sizeof(double);
    if (has_gpu() && warm_.emplace(contender.name, operands.kind, operands.is_complex).second) {
      warm_up(contender, operands);
    }
    measure(contender, system, settings_.repeats, result);
  }

  Settings settings_;
  Card card_;
  std::vector<Contender> contenders_;
  std::set<std::tuple<std::string, Kind, bool>> warm_;
  std::vector<Result> earlier_;
  std::vector<Result> results_;
  std::vector<Comparison> comparisons_;
  std::optional<TsvWriter> tsv_;
};

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  try {
    return corbel::bench::Benchmark(corbel::bench::parse_settings(argc, argv)).run() ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "corbel_bench: {}\n", error.what());
    return 2;
  }
}
