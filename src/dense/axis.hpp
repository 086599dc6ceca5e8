// The index arithmetic of one dimension of a block-cyclic matrix. Kernels use it too.
#pragma once

#include <algorithm>
#include <limits>

#include "core/types.hpp"

namespace corbel::cyclic {

/// Indices [0, size), dealt in blocks to `ranks` places. With one place, every rank holds them all.
struct Axis {
  Index size = 0;
  Index block = 1;
  Index offset = 0;  ///< how much of the first block lies before index 0
  int source = 0;    ///< the place that holds index 0
  int ranks = 1;
  int rank = 0;  ///< this rank's place
  int step = 1;  ///< how far apart neighbouring places are in the communicator

  /// All indices on every rank.
  static constexpr Axis whole(Index count) { return {.size = count}; }

  /// The place of a rank of the communicator.
  [[nodiscard]] constexpr int place_of(int peer) const { return peer / step % ranks; }

  [[nodiscard]] constexpr int owner(Index i) const {
    return static_cast<int>(((Offset{i} + offset) / block + source) % ranks);
  }
  [[nodiscard]] constexpr bool owns(Index i) const { return owner(i) == rank; }

  /// How many indices below `i` this rank holds: the local index of `i`, if it owns that.
  [[nodiscard]] constexpr Index local(Index i) const {
    if (ranks == 1) return i;
    const Offset cycle = Offset{block} * ranks;
    const Offset end = Offset{i} + offset;
    const Offset last = std::clamp<Offset>(end % cycle - Offset{turn()} * block, 0, block);
    return static_cast<Index>(end / cycle * block + last - (turn() == 0 ? offset : 0));
  }
  [[nodiscard]] constexpr Index local_size() const { return local(size); }

  /// The index that this rank holds as its `i`-th.
  [[nodiscard]] constexpr Index global(Index i) const {
    if (ranks == 1) return i;
    const Offset padded = Offset{i} + (turn() == 0 ? offset : 0);
    return static_cast<Index>((padded / block * ranks + turn()) * block + padded % block - offset);
  }

  /// The end of the run of indices from `i` on that have one owner.
  [[nodiscard]] constexpr Index run_end(Index i) const {
    if (ranks == 1) return size;
    return static_cast<Index>(
        std::min<Offset>(size, Offset{i} + block - (Offset{i} + offset) % block));
  }

  /// Indices [first, first + count), numbered from 0.
  [[nodiscard]] constexpr Axis part(Index first, Index count) const {
    const auto within = static_cast<Index>((Offset{first} + offset) % block);
    return {count, block, within, owner(first), ranks, rank, step};
  }
  [[nodiscard]] constexpr Axis from(Index first) const { return part(first, size - first); }

  /// The same axis as another place sees it.
  [[nodiscard]] constexpr Axis at(int place) const {
    return {size, block, offset, source, ranks, place, step};
  }
  /// The same indices over the same places, but all at one of them.
  [[nodiscard]] constexpr Axis gathered_at(int place) const {
    return {size, std::max(size, 1), 0, place, ranks, rank, step};
  }
  /// `count` indices over the same places, in whole blocks of `width` from place 0.
  [[nodiscard]] constexpr Axis dealt(Index count, Index width) const {
    return {count, width, 0, 0, ranks, rank, step};
  }

  /// Whether both run along the same dimension of the same grid.
  [[nodiscard]] constexpr bool parallel_to(const Axis& other) const {
    return ranks == other.ranks && (ranks == 1 || step == other.step);
  }
  /// Whether both give each index to the same ranks.
  [[nodiscard]] constexpr bool matches(const Axis& other) const {
    if (size != other.size || !parallel_to(other)) return false;
    if (ranks == 1 || size == 0) return true;
    return source == other.source && run_end(0) == other.run_end(0) &&
           (run_end(0) == size || block == other.block);
  }

 private:
  /// This rank's position in each cycle of blocks.
  [[nodiscard]] constexpr int turn() const { return (rank - source + ranks) % ranks; }
};

/// The entries (i, j) with lowest <= i - j <= highest.
struct Diagonals {
  Index lowest = std::numeric_limits<Index>::min();
  Index highest = std::numeric_limits<Index>::max();

  static constexpr Diagonals all() { return {}; }
  static constexpr Diagonals main() { return {0, 0}; }
  static constexpr Diagonals lower() { return {.lowest = 0}; }
  static constexpr Diagonals upper() { return {.highest = 0}; }
  static constexpr Diagonals strictly_lower() { return {.lowest = 1}; }
  static constexpr Diagonals strictly_upper() { return {.highest = -1}; }

  [[nodiscard]] constexpr bool contains(Index i, Index j) const {
    return lowest <= i - j && i - j <= highest;
  }
  [[nodiscard]] constexpr bool is_all() const {
    return lowest == all().lowest && highest == all().highest;
  }
  /// The same entries, as the part that starts at (row, column) numbers them.
  [[nodiscard]] constexpr Diagonals seen_from(Index row, Index column) const {
    return {lowest == all().lowest ? lowest : lowest - row + column,
            highest == all().highest ? highest : highest - row + column};
  }

  /// This rank's entries of column `j` are its local rows [first_row, end_row).
  [[nodiscard]] constexpr Index first_row(const Axis& rows, Index j) const {
    return rows.local(static_cast<Index>(std::clamp<Offset>(Offset{j} + lowest, 0, rows.size)));
  }
  [[nodiscard]] constexpr Index end_row(const Axis& rows, Index j) const {
    return rows.local(
        static_cast<Index>(std::clamp<Offset>(Offset{j} + highest + 1, 0, rows.size)));
  }
};

}  // namespace corbel::cyclic
