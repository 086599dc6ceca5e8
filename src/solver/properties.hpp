// What factors tell about a matrix: its inertia, its determinant and its condition.
#pragma once

#include <corbel/report.hpp>

#include "solver/ladder.hpp"

namespace corbel {

// These climb until the factors can tell. `report` is the ladder's.

template <class T>
Inertia find_inertia(Ladder<T>& ladder, const Report& report);
template <class T>
LogDeterminant<T> find_log_determinant(BasicSystem<T>& system, Ladder<T>& ladder,
                                       const Report& report);
template <class T>
double find_condition(BasicSystem<T>& system, Ladder<T>& ladder, const Report& report);

// These need unperturbed factors of a regular matrix.

template <class T>
LogDeterminant<T> log_determinant_of(BasicSystem<T>& system);

/// ‖A‖₁ times LAPACK's estimate of ‖A⁻¹‖₁ (Hager, 1984; Higham, 1988), which is a lower bound.
template <class T>
double estimate_condition(BasicSystem<T>& system);

}  // namespace corbel
