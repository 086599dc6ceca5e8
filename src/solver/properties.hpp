// What unperturbed factors of a regular matrix tell about it: its determinant and its condition.
#pragma once

#include <corbel/report.hpp>

#include "solver/system.hpp"

namespace corbel {

template <class T>
LogDeterminant<T> log_determinant_of(System<T>& system);

/// ‖A‖₁ times LAPACK's estimate of ‖A⁻¹‖₁ (Hager, 1984; Higham, 1988), which is a lower bound.
template <class T>
double estimate_condition(System<T>& system);

}  // namespace corbel
