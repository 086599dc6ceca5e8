// op(A) X = B, to the tolerance or not at all.
#pragma once

#include "solver/ladder.hpp"

namespace corbel {

/// Solves, checks, improves and escalates, and records the errors in the report. B and X are the
/// caller's, in host or device memory, and are either disjoint or the same.
template <class T>
void solve_checked(BasicSystem<T>& system, Ladder<T>& ladder, const Settings& settings,
                   Report& report, Operation operation, DenseView<const T> b, DenseView<T> x);

}  // namespace corbel
