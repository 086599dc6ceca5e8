// The factors as the plain arrays of <corbel/factorization.hpp>.
#pragma once

#include <corbel/factorization.hpp>

#include "solver/engine.hpp"

namespace corbel {

/// The factors must be exact. All of them need a regular matrix, and any Schur complement settled.
template <class T>
Factorization<T> export_factors(Engine<T>& engine, FactorParts parts);

}  // namespace corbel
