// corbel_distributed_bench: the sparse solver on MPI ranks, against MUMPS on the same.
// Exits with 1 if Corbel fails on a problem, and with 2 on bad usage.
#include <corbel/distributed_solver.hpp>
#include <corbel/mpi.hpp>
#include <corbel/sparse_solver.hpp>

#include <stdexcept>

#include <fmt/core.h>
#include <omp.h>

#include "accuracy.hpp"
#include "cpu/contenders.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

constexpr const char* usage = R"(usage: mpirun -np N corbel_distributed_bench [OPTION]... SOURCE...
A SOURCE is a matrix file, a folder of them, or model:NAME. OMP_NUM_THREADS sets a rank's threads.
  --gpu             factor on GPUs, which ranks may share
  --without-mumps   run Corbel alone
  --repeats N       report the run of N with the fastest factorization (default 1))";

struct Settings {
  std::vector<std::string> sources;
  Device device = Device::cpu;
  bool with_mumps = true;
  int repeats = 1;
};

Settings parse_settings(std::span<char*> arguments) {
  Settings settings;
  for (std::size_t k = 1; k < arguments.size(); ++k) {
    const std::string argument = arguments[k];
    if (argument == "--gpu") {
      settings.device = Device::gpu;
    } else if (argument == "--without-mumps") {
      settings.with_mumps = false;
    } else if (argument == "--repeats" && k + 1 < arguments.size()) {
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

/// Until the last rank is done.
double seconds_on_all_ranks(const std::function<void()>& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  return seconds_of([&] {
    work();
    MPI_Barrier(MPI_COMM_WORLD);
  });
}

/// Both solvers take A and b from rank 0, and leave x there.
class Comparison {
 public:
  explicit Comparison(Settings settings)
      : settings_(std::move(settings)),
        world_(from_mpi(MPI_COMM_WORLD, {.device = settings_.device})) {}

  /// Returns whether Corbel solved every problem.
  bool run() {
    if (is_first()) {
      fmt::print("Ranks: {}. Threads on each: {}.\n\n", world_.size(), omp_get_max_threads());
      print_header(
          {"Problem", "Kind", "Solver", "Analysis ms", "Factor ms", "Solve ms", "Backward error"});
    }
    for (const std::string& source : list_sources(settings_.sources)) {
      const Problem problem = load_problem(source);
      std::visit([&](const auto& a) { compare(problem, a); }, problem.matrix);
    }
    if (is_first()) {
      fmt::print("\n");
      print_header({"Problem", "Rank", "Measured peak MB", "Predicted MB", "Predicted GFLOP",
                    "Predicted sent MB"});
      for (const Cells& row : rank_rows_) print_row(row);
    }
    return all_solved_;
  }

 private:
  [[nodiscard]] bool is_first() const { return world_.rank() == 0; }

  template <class T>
  void compare(const Problem& problem, const SparseMatrix<T>& a) {
    const std::vector<T> b = right_hand_sides(a, 1).values;
    const Trial<T> trial{a, problem.kind, b, seconds_on_all_ranks};
    if (measure(problem, "Corbel", trial, [&] { return run_corbel(trial); })) {
      if (is_first()) note_ranks(problem, a);
    } else {
      all_solved_ = false;
    }
#ifdef CORBEL_WITH_MUMPS
    if (settings_.with_mumps)
      measure(problem, "MUMPS", trial, [&] { return run_mumps(trial).value(); });
#endif
  }

  template <class T, class Run>
  bool measure(const Problem& problem, const char* solver, const Trial<T>& trial, Run run_once) {
    try {
      Outcome<T> best = run_once();
      for (int k = 1; k < settings_.repeats; ++k) {
        Outcome<T> next = run_once();
        if (next.factor < best.factor) best = std::move(next);
      }
      if (!is_first()) return true;
      print_row({problem.name, to_string(problem.kind), solver, figure(1e3 * best.analysis),
                 figure(1e3 * best.factor), figure(1e3 * best.solve),
                 scientific(backward_error(trial.a, trial.b.data(), best.x.data()))});
      return true;
    } catch (const std::exception& error) {
      if (is_first())
        print_row({problem.name, to_string(problem.kind), solver, "", "", "", error.what()});
      return false;
    }
  }

  template <class T>
  Outcome<T> run_corbel(const Trial<T>& trial) {
    DistributedSolver<T> solver(world_, {.kind = trial.kind, .device = settings_.device});
    SparseView<T> a;
    if (is_first())
      a = {{Format::csr, trial.a.rows, trial.a.offsets, trial.a.indices}, trial.a.values};
    const std::int64_t rows = is_first() ? trial.a.rows : 0;
    Outcome<T> outcome{.x = std::vector<T>(rows)};
    outcome.analysis = trial.time([&] { solver.analyse(a); });
    outcome.factor = trial.time([&] { solver.factor(a.values); });
    outcome.solve = trial.time([&] {
      solver.solve({trial.b.data(), rows, 1}, {outcome.x.data(), rows, 1});
    });
    peaks_ = solver.report().rank_peak_bytes;
    return outcome;
  }

  template <class T>
  void note_ranks(const Problem& problem, const SparseMatrix<T>& a) {
    SparseSolver<T> solver(Options{.kind = problem.kind, .device = settings_.device});
    solver.analyse(a);
    const std::vector<RankEstimate> estimates = solver.estimate_ranks(world_.size());
    for (std::size_t rank = 0; rank < peaks_.size(); ++rank) {
      rank_rows_.push_back({problem.name, std::to_string(rank),
                            figure(static_cast<double>(peaks_[rank]) / 1e6),
                            figure(static_cast<double>(estimates[rank].peak_bytes) / 1e6),
                            figure(estimates[rank].flops / 1e9),
                            figure(static_cast<double>(estimates[rank].sent_bytes) / 1e6)});
    }
  }

  Settings settings_;
  Communicator world_;
  std::vector<std::int64_t> peaks_;  ///< of Corbel's last run
  std::vector<Cells> rank_rows_;
  bool all_solved_ = true;
};

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  using namespace corbel::bench;
  MPI_Init(&argc, &argv);
  int status = 2;
  try {
    status = Comparison(parse_settings({argv, argv + argc})).run() ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "corbel_distributed_bench: {}\n", error.what());
  }
  MPI_Finalize();
  return status;
}
