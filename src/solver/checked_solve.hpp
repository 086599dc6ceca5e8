// op(A) X = B, to the tolerance or not at all.
#pragma once

#include "solver/ladder.hpp"

namespace corbel {

/// Solves, checks, improves and escalates, and records the errors in the report. B and X are the
/// caller's, in host or device memory, and are either disjoint or the same.
template <class T>
void solve_checked(BasicSystem<T>& system, Ladder<T>& ladder, const Settings& settings,
                   Report& report, Operation operation, DenseView<const T> b, DenseView<T> x);

/// One step of that, on at most `panel_width` columns and on the rows that this rank holds. It adds
/// to the report. `first_column` is for messages.
template <class T>
void solve_panel(BasicSystem<T>& system, Ladder<T>& ladder, const Settings& settings,
                 Report& report, Operation operation, DenseView<const T> b, DenseView<T> x,
                 Offset first_column);

}  // namespace corbel
