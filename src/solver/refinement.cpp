#include "solver/refinement.hpp"

#include <cmath>

#include "core/interruption.hpp"
#include "core/log.hpp"

namespace corbel {

template <class T>
int refine(Iterate<T>& iterate, const Standards& standards, int most_steps) {
  std::vector<double> previous(iterate.residuals.size(), std::numeric_limits<double>::infinity());
  for (int step = 0; step < most_steps; ++step) {
    // One block takes every column that is worth another step, and those between them.
    Offset first = none;
    Offset last = none;
    for (Offset k = 0; k < iterate.x.columns; ++k) {
      const double error = error_of(iterate.residuals[k]);
      const bool goes_on = standards.is_worth_refining(error, previous[k]);
      previous[k] = error <= standards.aim() || goes_on ? error : 0;
      if (!goes_on) continue;
      log_line(LogLevel::iteration, "refinement step {}: error {:.1e}, scaled {:.1e}", step + 1,
               iterate.residuals[k].backward_error, iterate.residuals[k].scaled_error);
      if (first == none) first = k;
      last = k;
    }
    if (first == none) return step;
    Interruption::poll();
    const Offset count = last + 1 - first;
    iterate.workbench.executor->apply_inverse(iterate.operation,
                                              columns_of(iterate.r, first, count),
                                              columns_of(iterate.x, first, count), true);
    iterate.measure(first, count);
  }
  return most_steps;
}

#define INSTANTIATE(T) template int refine<T>(Iterate<T>&, const Standards&, int);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
