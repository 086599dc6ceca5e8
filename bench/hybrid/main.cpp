// corbel_hybrid_bench: Corbel and cuDSS under limits on the GPU's memory. Exits with 1 if Corbel
// fails, gives a poor answer or passes a limit, and with 2 on bad usage.
#include <corbel/error.hpp>
#include <corbel/io.hpp>

#include <fmt/core.h>
#include <omp.h>
#include <CLI/CLI.hpp>

#include "gpu/system.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

constexpr double gibibyte = 1 << 30;
constexpr double tolerance = 1e-14;
constexpr Repeats once{.most = 1};

struct Settings {
  std::string source;
  std::vector<double> limits{0};
  std::string only;
  Repeats repeats{.most = 3, .budget_seconds = 2};
};

/// `factor` is the first factorization of a new solver, with all the allocation that it needs. The
/// driver's count is read after each phase.
Result measure(const Contender& contender, System& system, double limit, Repeats repeats) {
  Operands operands = system.operands();
  operands.memory_limit = static_cast<std::int64_t>(limit * gibibyte);
  system.spoil_solution();
  Result result;
  MemoryWatch memory;
  const std::unique_ptr<Phases> phases = contender.start(operands);
  const auto time = [&](Repeats how_often, auto work) {
    const double seconds = median_seconds(how_often, [&] {
      work();
      synchronize();
    });
    memory.sample();
    return seconds;
  };
  result.analysis = time(once, [&] { phases->analyse(); });
  result.factor = time(once, [&] { phases->factor(); });
  result.refactor = time(repeats, [&] { phases->refactor(); });
  result.solve = time(repeats, [&] { phases->solve(1); });
  result.peak_bytes = memory.peak_bytes();
  result.backward_error = system.solution_error(1);
  phases->describe(result);
  return result;
}

/// Whether the row is as it should be.
bool print_trial(const Contender& contender, System& system, double limit, Repeats repeats) {
  Result result;
  try {
    result = measure(contender, system, limit, repeats);
  } catch (const Error& error) {
    result.notes = fmt::format("FAILED: {}", error.what());
  }
  print_row({contender.name, limit > 0 ? figure(limit) : "none", figure(result.analysis),
             figure(result.factor), figure(result.refactor), figure(result.solve),
             figure(result.predicted_bytes / gibibyte), figure(result.stated_bytes / gibibyte),
             figure(result.peak_bytes / gibibyte), figure(result.host_bytes / gibibyte),
             scientific(result.backward_error), result.notes});
  return result.backward_error <= tolerance &&
         (limit == 0 || std::max(result.stated_bytes, result.peak_bytes) <= limit * gibibyte);
}

/// Loads its kernels, so that neither their time nor their memory counts.
void warm_up(const Contender& contender, Kind kind) {
  System system({"", kind, model_problem<double>("poisson3d-24")}, Triangle::lower);
  measure(contender, system, 0, once);
}

bool run(const Settings& settings) {
  std::vector<Contender> contenders;
  if (settings.only != "cudss") contenders.push_back(corbel_contender(false, true));
  try {
    if (settings.only != "corbel") contenders.push_back(cudss_contender());
  } catch (const DeviceError& error) {
    fmt::print("{} is not run: {}.\n", peer_name, error.what());
  }
  System system(load_problem(settings.source), Triangle::lower);
  fmt::print("{}, {} host threads. Seconds and GiB.\n", problem_name(settings.source),
             omp_get_max_threads());
  print_header({"solver", "limit", "analysis", "first factor", "refactor", "solve", "predicted",
                "stated peak", "driver's peak", "on the host", "backward error", "notes"});
  bool is_good = true;
  for (const Contender& contender : contenders) {
    warm_up(contender, system.operands().kind);
    for (const double limit : settings.limits) {
      const bool passed = print_trial(contender, system, limit, settings.repeats);
      is_good = is_good && (passed || contender.name != corbel_name);
    }
  }
  return is_good;
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  try {
    corbel::bench::Settings settings;
    CLI::App app("Measures Corbel and cuDSS's hybrid mode under limits on the GPU's memory.");
    app.add_option("problem", settings.source, "model:NAME or a matrix file")->required();
    app.add_option("--limits", settings.limits, "In GiB; 0 is none")->check(CLI::NonNegativeNumber);
    app.add_option("--only", settings.only, "Run one solver alone")
        ->check(CLI::IsMember({"corbel", "cudss"}));
    app.add_option("--repeats", settings.repeats.most, "The most timings of a refactor or solve");
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : 2;
    }
    return corbel::bench::run(settings) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "corbel_hybrid_bench: {}\n", error.what());
    return 2;
  }
}
