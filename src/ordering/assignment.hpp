// The sparse assignment problem: a largest matching of rows to columns, of least cost.
#pragma once

#include "ordering/matching_costs.hpp"

namespace corbel {

struct Assignment {
  Array<Index> column_of_row;  ///< `none` where unmatched
  Array<Index> row_of_column;
  Index size = 0;
  /// If false, a matching of all rows may exceed the least cost by `auction_slack` a row.
  bool least = true;
};

/// Takes feasible duals. If all rows get matched at the least cost, the duals end feasible, with
/// zero reduced costs on the matching. Otherwise they need tightening.
Assignment solve_assignment(const CostMatrix& costs, Duals& duals);

}  // namespace corbel
