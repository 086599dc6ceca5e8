#include "solver/properties.hpp"

#include <corbel/error.hpp>

#include <limits>

#include <fmt/core.h>

#include "solver/kind.hpp"

namespace corbel {

template <class T>
Inertia find_inertia(Ladder<T>& ladder, const Report& report) {
  ladder.ensure_factors();
  if (!report.inertia) ladder.make_exact();
  if (report.inertia) return *report.inertia;
  if (is_self_adjoint<T>(report.kind)) throw AccuracyError(report.status_message);
  throw InputError(fmt::format(
      "only a real symmetric or a Hermitian matrix has an inertia, and this one is {}{}",
      report.kind == Kind::symmetric ? "complex " : "", to_string(report.kind)));
}

template <class T>
LogDeterminant<T> find_log_determinant(BasicSystem<T>& system, Ladder<T>& ladder,
                                       const Report& report) {
  ladder.make_exact();
  if (report.rank_deficiency > 0) return {T(0), -std::numeric_limits<double>::infinity()};
  return report.n == 0 ? LogDeterminant<T>{} : log_determinant_of(system);
}

template <class T>
double find_condition(BasicSystem<T>& system, Ladder<T>& ladder, const Report& report) {
  ladder.make_exact();
  ladder.examine();
  if (report.rank_deficiency > 0) return std::numeric_limits<double>::infinity();
  return report.n == 0 ? 1 : estimate_condition(system);
}

#define INSTANTIATE(T)                                                                            \
  template Inertia find_inertia<T>(Ladder<T>&, const Report&);                                    \
  template LogDeterminant<T> find_log_determinant<T>(BasicSystem<T>&, Ladder<T>&, const Report&); \
  template double find_condition<T>(BasicSystem<T>&, Ladder<T>&, const Report&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
