// corbel_batch_bench: Corbel and cuDSS on the same batches and Schur complements in one run. Exits
// with 1 if Corbel fails on any, and with 2 on bad usage.
#include <corbel/error.hpp>

#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

#include "batch/trial.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

constexpr const char* usage = R"(usage: corbel_batch_bench (MEMBERS SOURCE | schur SOURCE)...
A source is a real matrix file, or model:NAME. For example:
  corbel_batch_bench 1000 model:poisson2d-30 1000 kkt.mtx schur model:poisson3d-60
)";

constexpr Repeats repeats{.most = 15, .budget_seconds = 1};
/// A solver may differ from the check by rounding errors, but not by this.
constexpr double largest_error = 1e-12;

/// Prints a row. Returns the seconds of a refactorization and what follows it, or NaN on a failure.
double measure(const std::string& name, const Contender& contender, Trial& trial) try {
  std::unique_ptr<Phases> phases;
  const auto once = [](auto&& work) {
    return seconds_of([&] {
      work();
      synchronize();
    });
  };
  const auto typical = [&](auto&& work) { return median_of(repeats, [&] { return once(work); }); };
  const double analysis = once([&] {
    phases = contender.start(trial.operands());
    phases->analyse();
  });
  const double first = once([&] {
    phases->factor();
    trial.finish(*phases);
  });
  const double first_error = trial.take_error();
  const double refactor = typical([&] { phases->refactor(); });
  const double both = typical([&] {
    phases->refactor();
    trial.finish(*phases);
  });
  const double error = std::max(first_error, trial.take_error());
  Result result;
  phases->describe(result);
  print_row({name, contender.name, figure(1e3 * analysis), figure(1e3 * first),
             figure(1e3 * refactor), figure(1e3 * both), scientific(error), result.notes});
  return error <= largest_error || contender.name != corbel_name ? both : NAN;
} catch (const Error& error) {
  print_row({name, contender.name, "", "", "", "", "", error.what()});
  return NAN;
}

std::unique_ptr<Trial> make_trial(const std::string& task, const std::string& source) {
  const int members = std::atoi(task.c_str());
  if (task != "schur" && members < 2) throw InputError(usage);
  const Problem problem = load_problem(source);
  const auto* a = std::get_if<SparseMatrix<double>>(&problem.matrix);
  if (a == nullptr) throw InputError(source + " is complex; give a real matrix");
  return task == "schur" ? schur_trial(*a, problem.kind) : uniform_trial(*a, problem.kind, members);
}

bool run(std::span<char*> arguments) {
  if (arguments.empty() || arguments.size() % 2 != 0) throw InputError(usage);
  std::vector<Contender> contenders{corbel_contender(false, true)};
  fmt::print("{}. Times are in milliseconds.\n\n", measure_card().name);
  try {
    contenders.push_back(cudss_contender());
  } catch (const DeviceError& error) {
    fmt::print("{} is not run: {}.\n\n", peer_name, error.what());
  }
  print_header({"task", "solver", "analysis", "first", "refactor", "refactor and result",
                "backward error", "notes"});
  bool all_passed = true;
  for (std::size_t k = 0; k < arguments.size() && card_is_usable(); k += 2) {
    const std::unique_ptr<Trial> trial = make_trial(arguments[k], arguments[k + 1]);
    const std::string name = fmt::format("{} {}", arguments[k], problem_name(arguments[k + 1]));
    const double ours = measure(name, contenders[0], *trial);
    all_passed = all_passed && !std::isnan(ours);
    if (contenders.size() == 1 || !card_is_usable()) continue;
    const double ratio = measure(name, contenders[1], *trial) / ours;
    print_row({name, "speed-up", "", "", "", figure(ratio), "", ""});
  }
  return all_passed && card_is_usable();
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  try {
    return corbel::bench::run({argv + 1, argv + argc}) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "corbel_batch_bench: {}\n", error.what());
    return 2;
  }
}
