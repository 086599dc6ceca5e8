// Factors::describe for the CPU's fronts.
#pragma once

#include <span>

#include "numeric/cpu/front.hpp"
#include "numeric/pivot.hpp"
#include "symbolic/structure.hpp"

namespace corbel::cpu {

template <class T>
void describe_fronts(const Structure& structure, std::span<const Front<T>> fronts, bool hermitian,
                     bool with_columns, const PivotVisitor& visit);

}  // namespace corbel::cpu
