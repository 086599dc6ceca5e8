// Sparsity patterns for tests. The same arguments give the same pattern on every platform.
#pragma once

#include <corbel/matrix.hpp>

#include <cstdint>
#include <span>
#include <utility>

#include "core/pattern.hpp"

namespace corbel::test {

/// Exactly these (row, column) places, in any order and with repeats allowed.
Pattern pattern_from_entries(Index n, std::span<const std::pair<Index, Index>> entries);

/// The pattern of A + Aᵀ + I.
Pattern symmetrized(const Pattern& pattern);

/// The diagonal and about `per_row` other entries in each row.
Pattern random_pattern(Index n, int per_row, std::uint64_t seed, bool symmetric = true);

/// The 5- or 7-point stencil, with the first coordinate running fastest.
Pattern grid_pattern(Index nx, Index ny, Index nz = 1);

Pattern dense_pattern(Index n);

/// The matrix must be square, with ascending and distinct columns in each row.
template <Scalar T>
Pattern pattern_of(const SparseMatrix<T>& a) {
  return {static_cast<Index>(a.rows),
          {a.offsets.begin(), a.offsets.end()},
          {a.indices.begin(), a.indices.end()}};
}

}  // namespace corbel::test
