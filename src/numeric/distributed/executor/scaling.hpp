// The scaling of a matrix that is spread over ranks. It is the very one that a single CPU finds.
#pragma once

#include <span>

#include "numeric/distributed/executor/cross.hpp"
#include "numeric/factors.hpp"

namespace corbel::distributed {

/// As Executor::factor scales. Collective. `start` is for the own rows, and the result for all of
/// the cross, whose `values` are in pattern order.
template <class T>
Scaling find_scaling(const comm::Group& group, const Cross& cross, std::span<const T> values,
                     Method method, const Scaling& start, int threads);

}  // namespace corbel::distributed
