// Corbel on the CPU, through its public interface.
#include <corbel/sparse_solver.hpp>

#include "cpu/contenders.hpp"

namespace corbel::bench {

template <class T>
Attempt<T> run_corbel(const Trial<T>& trial) {
  SparseSolver<T> solver(Options{.kind = trial.kind, .device = Device::cpu});
  Outcome<T> outcome;
  outcome.analysis = trial.time([&] { solver.analyse(trial.a); });
  outcome.factor = trial.time([&] { solver.factor(trial.a.values); });
  outcome.solve = trial.time([&] { outcome.x = solver.solve(trial.b); });
  return outcome;
}

CORBEL_INSTANTIATE_CONTENDER(run_corbel);

}  // namespace corbel::bench
