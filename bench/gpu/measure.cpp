#include "gpu/measure.hpp"

#include <corbel/io.hpp>

namespace corbel::bench {
namespace {

/// Positive definite, so a fit for every kind, and with fronts of every size up to about a
/// thousand.
constexpr const char* warm_up_model = "poisson3d-24";

template <class Work>
double seconds_until_done(Work&& work) {
  return seconds_of([&] {
    work();
    synchronize();
  });
}

struct FirstSolve {
  std::unique_ptr<Phases> phases;  ///< the solver of the last repeat
  double analysis = 0;
  double total = 0;
};

/// Each repeat starts from a new solver.
FirstSolve time_first_solve(const StartPhases& start, System& system, Repeats repeats) {
  FirstSolve first;
  std::vector<double> analyses;
  system.spoil_solution();
  first.total = median_of(repeats, [&] {
    first.phases.reset();
    synchronize();
    analyses.push_back(seconds_until_done([&] {
      first.phases = start(system.operands());
      first.phases->analyse();
    }));
    return analyses.back() + seconds_until_done([&] {
             first.phases->factor();
             first.phases->solve(1);
           });
  });
  first.analysis = median(analyses);
  return first;
}

void measure_phases(const StartPhases& start, System& system, Repeats repeats, Result& result) {
  const auto time = [&](auto work) {
    return median_of(repeats, [&] { return seconds_until_done(work); });
  };
  MemoryWatch memory;
  const FirstSolve first = time_first_solve(start, system, repeats);
  Phases& phases = *first.phases;
  result.analysis = first.analysis;
  result.first_solve = first.total;
  result.backward_error = system.solution_error(1);
  result.factor = time([&] { phases.factor(); });

  // This pass also lets a solver find the method that the matrix needs, which `refactor` keeps.
  memory.sample_during([&] {
    phases.factor();
    phases.solve(1);
    synchronize();
  });
  memory.sample();
  result.peak_bytes = memory.peak_bytes();
  phases.describe(result);

  system.spoil_solution();
  result.refactor = time([&] { phases.refactor(); });
  result.refactor_solve = time([&] {
    phases.refactor();
    phases.solve(1);
  });
  result.solve = time([&] { phases.solve(1); });
  result.backward_error = std::max(result.backward_error, system.solution_error(1));

  system.spoil_solution();
  phases.solve(many_columns);  // Workspace grows here, outside the timing.
  synchronize();
  result.solve_many = time([&] { phases.solve(many_columns); });
  result.backward_error_many = system.solution_error(many_columns);
}

}  // namespace

void warm_up(const Contender& contender, const Operands& like) {
  Problem problem{warm_up_model, like.kind, {}};
  if (like.is_complex) {
    problem.matrix = model_problem<std::complex<double>>(warm_up_model);
  } else {
    problem.matrix = model_problem<double>(warm_up_model);
  }
  System system(std::move(problem), like.triangle);
  Result unused;
  measure(contender, system, {.most = 1}, unused);
}

void measure(const Contender& contender, System& system, Repeats repeats, Result& result) {
  measure_phases(contender.start, system, repeats, result);
  if (contender.start_automatic) {
    result.first_automatic = time_first_solve(contender.start_automatic, system, repeats).total;
    result.backward_error = std::max(result.backward_error, system.solution_error(1));
  }
}

}  // namespace corbel::bench
