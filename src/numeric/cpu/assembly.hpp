// A front is the sum of its entries of C and of what its children left uneliminated.
#pragma once

#include <span>

#include "numeric/cpu/front.hpp"
#include "symbolic/structure.hpp"

namespace corbel::cpu {

/// Fills the values and the positions of front f, whose sizes and memory are set.
template <class T>
void assemble(const Structure& structure, Index f, std::span<const Front<T>> fronts,
              const T* entries, bool shared);

}  // namespace corbel::cpu
