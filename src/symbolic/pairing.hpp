// What AnalysisRequest::partner asks of an order.
#pragma once

#include <span>

#include "core/types.hpp"

namespace corbel {

/// The part of `partner` in which two rows name each other; empty if there are none.
Array<Index> mutual_partners(std::span<const Index> partner);

/// Holds each row back until the row that it names has come. Mutual partners end up together, in
/// the order in which they came.
void wait_for_partners(std::span<Index> order, std::span<const Index> partner);

}  // namespace corbel
