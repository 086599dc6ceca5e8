// Interleaved vectors. As a Block they are the rows, so each *line*, with one entry of every
// vector, is a column, and consecutive lines are consecutive in memory.
#pragma once

#include <span>

#include "numeric/distributed/site.hpp"

namespace corbel::distributed {

/// `count` vectors, which are not initialized.
struct Vectors {
  Vectors() = default;
  Vectors(const Site& site, Type type, int count, Index lines)
      : memory(site.allocate(Offset{count} * lines * size_of(type))),
        block{memory.get(), type, count, lines} {}

  std::shared_ptr<void> memory;
  Block block;
};

// These work in host memory.

/// Line i of `to` becomes line `lines[i]` of `from`.
void gather_lines(Block from, std::span<const Index> lines, Block to);
/// Line `lines[i]` of `to` becomes line i of `from`.
void scatter_lines(Block from, std::span<const Index> lines, Block to);
/// The same, but it is added.
void add_lines(Block from, std::span<const Index> lines, Block to);
void conjugate_lines(Block x);
/// Gives every NaN the same bits.
void make_nans_plain(Block x);

}  // namespace corbel::distributed
