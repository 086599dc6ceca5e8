// The part of A that one rank keeps.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "comm/route.hpp"
#include "core/pattern.hpp"

namespace corbel::distributed {

/// Consecutive ranges of rows or of entries, one for each rank. A range may be empty.
struct Partition {
  std::vector<Offset> starts;  ///< one more than there are ranks

  [[nodiscard]] Offset count(int rank) const { return starts[rank + 1] - starts[rank]; }
  [[nodiscard]] int owner(Offset k) const {
    return static_cast<int>(std::ranges::upper_bound(starts, k) - starts.begin()) - 1;
  }
  [[nodiscard]] comm::Route::Address address(Offset k) const {
    const int rank = owner(k);
    return {rank, k - starts[rank]};
  }
};

/// Each rank *owns* a range of rows, of A and of every vector, and keeps the entries of those rows
/// and of the same columns. So it multiplies by Aᵀ as by A, and sees whether its entries equal
/// their mirror images, with no other rank's entries.
///
/// The cross is a square matrix of its own. Its indices are the own ones and those that the entries
/// name, which are the *halo*, in the order that they have in A.
struct Cross {
  Partition rows;
  /// Of the entries of the own rows, in the pattern order of A.
  Partition entries;

  std::shared_ptr<const Pattern> pattern;
  std::shared_ptr<const Array<Index>> names;  ///< index of the cross -> index of A
  Index first_own = 0;                        ///< an index of the cross
  Index own = 0;
  /// From each index of the cross, own ones too, to its row on the rank that owns it.
  comm::Route owners;

  [[nodiscard]] Index n() const { return static_cast<Index>(rows.starts.back()); }
  [[nodiscard]] Offset first_own_entry() const { return pattern->starts[first_own]; }
  [[nodiscard]] Offset own_entries() const {
    return pattern->starts[first_own + own] - first_own_entry();
  }
};

}  // namespace corbel::distributed
