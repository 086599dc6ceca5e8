// corbel_cpu_bench: Corbel against CHOLMOD, UMFPACK and MUMPS, with one BLAS and one thread count.
// Exits with 1 if Corbel fails on a problem, and with 2 on bad usage.
#include <ctime>
#include <set>
#include <stdexcept>

#include <fmt/core.h>
#include <omp.h>

#include "accuracy.hpp"
#include "cpu/contenders.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

constexpr const char* usage = R"(usage: corbel_cpu_bench [OPTION]... SOURCE...
A SOURCE is a matrix file, a folder of them, or model:NAME. OMP_NUM_THREADS sets the threads.
  --skip SOLVER   leave out Corbel, CHOLMOD, UMFPACK or MUMPS; may be repeated
  --repeats N     take the best of N runs, or of as many as start within two seconds (default 3)
  --cpu-time      measure the processor time of all threads, not wall time)";

constexpr double repeat_budget_seconds = 2;

struct Settings {
  std::vector<std::string> sources;
  std::set<std::string> skipped;
  int repeats = 3;
  bool cpu_time = false;
};

Settings parse_settings(std::span<char*> arguments) {
  Settings settings;
  for (std::size_t k = 1; k < arguments.size(); ++k) {
    const std::string argument = arguments[k];
    const bool has_value = k + 1 < arguments.size();
    if (argument == "--cpu-time") {
      settings.cpu_time = true;
    } else if (argument == "--skip" && has_value) {
      settings.skipped.insert(arguments[++k]);
    } else if (argument == "--repeats" && has_value) {
      settings.repeats = std::max(1, std::stoi(arguments[++k]));
    } else if (argument.starts_with('-')) {
      throw std::invalid_argument(usage);
    } else {
      settings.sources.push_back(argument);
    }
  }
  if (settings.sources.empty()) throw std::invalid_argument(usage);
  return settings;
}

double cpu_seconds_of(const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

template <class T>
using Runner = Attempt<T> (*)(const Trial<T>&);

template <class T>
std::vector<std::pair<std::string, Runner<T>>> contenders() {
  return {
      {"Corbel", run_corbel<T>},
#ifdef CORBEL_WITH_CHOLMOD
      {"CHOLMOD", run_cholmod<T>},
#endif
#ifdef CORBEL_WITH_UMFPACK
      {"UMFPACK", run_umfpack<T>},
#endif
#ifdef CORBEL_WITH_MUMPS
      {"MUMPS", run_mumps<T>},
#endif
  };
}

template <class T>
double total(const Outcome<T>& outcome) {
  return outcome.analysis + outcome.factor;
}

template <class T>
Attempt<T> best_of(int repeats, Runner<T> run, const Trial<T>& trial) {
  Attempt<T> best = run(trial);
  if (!best) return best;
  double spent = total(*best);
  for (int k = 1; k < repeats && spent < repeat_budget_seconds; ++k) {
    Attempt<T> next = run(trial);
    spent += total(*next);
    if (total(*next) < total(*best)) best = std::move(next);
  }
  return best;
}

/// Seconds of analysis plus factorization; infinite for a solver that gave no result.
struct Comparison {
  std::string problem;
  double corbel = HUGE_VAL;
  double peer = HUGE_VAL;
  std::string peer_name{};
};

template <class T>
Comparison compare(const Problem& problem, const SparseMatrix<T>& a, const Settings& settings) {
  const std::vector<T> b = right_hand_sides(a, 1).values;
  const Trial<T> trial{a, problem.kind, b, [&](const std::function<void()>& work) {
                         return settings.cpu_time ? cpu_seconds_of(work) : seconds_of(work);
                       }};
  Comparison comparison{problem.name};
  for (const auto& [name, run] : contenders<T>()) {
    if (settings.skipped.contains(name)) continue;
    try {
      const Attempt<T> best = best_of(settings.repeats, run, trial);
      if (!best) continue;
      print_row({problem.name, to_string(problem.kind), name, figure(1e3 * best->analysis),
                 figure(1e3 * best->factor), figure(1e3 * total(*best)), figure(1e3 * best->solve),
                 scientific(backward_error(a, b.data(), best->x.data()))});
      if (name == "Corbel") {
        comparison.corbel = total(*best);
      } else if (total(*best) < comparison.peer) {
        comparison.peer = total(*best);
        comparison.peer_name = name;
      }
    } catch (const std::exception& error) {
      print_row({problem.name, to_string(problem.kind), name, "", "", "", "", error.what()});
    }
  }
  return comparison;
}

void print_summary(const std::vector<Comparison>& comparisons) {
  fmt::print("\nAnalysis plus factorization, against the fastest peer whatever its accuracy:\n\n");
  print_header({"Problem", "Corbel ms", "Fastest peer", "Peer ms", "Speed-up"});
  std::vector<double> ratios;
  for (const Comparison& each : comparisons) {
    if (std::isinf(each.corbel) || std::isinf(each.peer)) continue;
    ratios.push_back(each.peer / each.corbel);
    print_row({each.problem, figure(1e3 * each.corbel), each.peer_name, figure(1e3 * each.peer),
               figure(ratios.back())});
  }
  print_row({fmt::format("Geometric mean of {}", ratios.size()), "", "", "",
             figure(geometric_mean(ratios))});
}

bool run(const Settings& settings) {
  fmt::print("Threads: {}. Times are {} time.\n\n", omp_get_max_threads(),
             settings.cpu_time ? "processor" : "wall");
  print_header({"Problem", "Kind", "Solver", "Analysis ms", "Factor ms", "Both ms", "Solve ms",
                "Backward error"});
  std::vector<Comparison> comparisons;
  for (const std::string& source : list_sources(settings.sources)) {
    const Problem problem = load_problem(source);
    comparisons.push_back(
        std::visit([&](const auto& a) { return compare(problem, a, settings); }, problem.matrix));
  }
  print_summary(comparisons);
  return settings.skipped.contains("Corbel") ||
         std::none_of(comparisons.begin(), comparisons.end(),
                      [](const Comparison& each) { return std::isinf(each.corbel); });
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  try {
    return corbel::bench::run(corbel::bench::parse_settings({argv, argv + argc})) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "corbel_cpu_bench: {}\n", error.what());
    return 2;
  }
}
