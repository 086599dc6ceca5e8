// From the rows that the ranks give to the crosses that they keep.
#pragma once

#include <corbel/distributed_solver.hpp>

#include <memory>

#include "numeric/distributed/executor/cross.hpp"
#include "solver/problem.hpp"

namespace corbel::distributed {

/// It does not change until the next analysis.
struct Input {
  RowRange given_rows;
  Offset given_entries = 0;
  /// From the caller's values to the values that the cross is made of.
  comm::Route delivery;
  std::shared_ptr<const Cross> cross;
  /// The cross as a matrix of its own: with the map and the shift of those values, and with none.
  Problem arrival;
  Problem problem;

  /// What all of this takes in memory.
  [[nodiscard]] Offset bytes() const;
};

/// Collective. Throws the same InputError on all ranks for any fault in the patterns or the ranges.
Input deal_rows(const comm::Group& group, const SparsePattern& given, RowRange range,
                Overlap overlap, bool is_complex, const Settings& settings);

}  // namespace corbel::distributed
