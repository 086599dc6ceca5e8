// Nearly least-cost matching by auction (Bertsekas, 1988). A column's price is minus its dual.
#pragma once

#include <span>
#include <vector>

#include "ordering/assignment.hpp"
#include "ordering/matching_costs.hpp"

namespace corbel {

/// How far a reduced cost may fall below zero. Bids raise prices by at least this much.
inline constexpr Offset auction_slack = cost_per_octave / 4;

/// Free rows bid for their best columns, and displace their owners. The work is bounded by a
/// multiple of the matrix's size. Returns the rows that are then free.
std::vector<Index> auction(const CostMatrix& costs, std::vector<Index> free_rows,
                           Assignment& matching, Duals& duals);

/// Bids overshoot. This raises the column duals as near to `ceiling` as the slack allows.
void lower_prices(const CostMatrix& costs, const Assignment& matching,
                  std::span<const Offset> ceiling, Duals& duals);

}  // namespace corbel
