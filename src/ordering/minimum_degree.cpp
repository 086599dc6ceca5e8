// Approximate minimum degree ordering, by the core routine of SuiteSparse AMD.
#include "ordering/minimum_degree.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <new>
#include <numeric>

#include <amd.h>
#include <fmt/core.h>

#include "corbel/error.hpp"

namespace corbel {
namespace {

/// AMD knows no weights, so it is given a graph of rows, in which a vertex of weight w is a clique
/// of w twins. Returns the first row of each vertex, then the number of rows.
Array<Offset> first_rows(const Graph& graph) {
  Array<Offset> first(static_cast<std::size_t>(graph.n) + 1);
  first[0] = 0;
  for (Index v = 0; v < graph.n; ++v) {
    first[v + 1] = first[v] + (graph.weights.empty() ? 1 : graph.weights[v]);
  }
  return first;
}

Offset count_row_neighbours(const Graph& graph) {
  if (graph.weights.empty()) return graph.starts[graph.n];
  Offset count = 0;
  for (Index v = 0; v < graph.n; ++v) {
    Offset degree = graph.weights[v] - 1;
    for (const Index u : graph.adjacent(v)) degree += graph.weights[u];
    count += degree * graph.weights[v];
  }
  return count;
}

/// Writes the neighbours of `row`, which belongs to vertex `v`, and returns the end of them.
template <class Int>
Int* write_row_neighbours(const Graph& graph, const Array<Offset>& first, Index v, Offset row,
                          Int* out) {
  const auto adjacent = graph.adjacent(v);
  if (graph.weights.empty()) return std::copy(adjacent.begin(), adjacent.end(), out);
  const auto write_rows_of = [&](Index u) {
    for (Offset other = first[u]; other < first[u + 1]; ++other) {
      if (other != row) *out++ = static_cast<Int>(other);
    }
  };
  write_rows_of(v);
  for (const Index u : adjacent) write_rows_of(u);
  return out;
}

/// `amd` is amd_2 or amd_l2. They allocate nothing, and work in lists of `capacity` entries.
template <class Int, class Amd>
Array<Index> order_with(Amd amd, const Graph& graph, const Array<Offset>& first, Offset capacity) {
  const Offset rows = first.back();
  Array<Int> lists(capacity);
  Array<Int> starts(rows);
  Array<Int> lengths(rows);
  Int* end = lists.data();
  for (Index v = 0; v < graph.n; ++v) {
    for (Offset row = first[v]; row < first[v + 1]; ++row) {
      starts[row] = static_cast<Int>(end - lists.data());
      end = write_row_neighbours(graph, first, v, row, end);
      lengths[row] = static_cast<Int>(end - lists.data()) - starts[row];
    }
  }

  constexpr Offset scratch_arrays = 6;
  Array<Int> scratch(scratch_arrays * rows);
  Array<Int> row_order(rows);
  const auto part = [&](Offset k) { return scratch.data() + (k * rows); };
  amd(static_cast<Int>(rows), starts.data(), lists.data(), lengths.data(),
      static_cast<Int>(capacity), static_cast<Int>(end - lists.data()), part(0), part(1),
      row_order.data(), part(2), part(3), part(4), part(5), nullptr, nullptr);

  // Each vertex takes the place of its first row.
  Array<Int>& vertex_of = starts;
  std::fill(vertex_of.begin(), vertex_of.end(), none);
  for (Index v = 0; v < graph.n; ++v) vertex_of[first[v]] = v;
  Array<Index> order;
  order.reserve(graph.n);
  for (const Int row : row_order) {
    if (vertex_of[row] != none) order.push_back(static_cast<Index>(vertex_of[row]));
  }
  return order;
}

}  // namespace

Array<Index> minimum_degree(const Graph& graph) try {
  if (graph.starts[graph.n] == 0) {
    Array<Index> order(graph.n);
    std::iota(order.begin(), order.end(), 0);
    return order;
  }
  const Array<Offset> first = first_rows(graph);
  const Offset entries = count_row_neighbours(graph);
  // AMD needs one spare entry a row; a fifth more keeps it from compacting its lists often.
  const Offset capacity = entries + (entries / 5) + (2 * first.back());
  if (capacity < std::numeric_limits<int>::max()) {
    return order_with<int>(amd_2, graph, first, capacity);
  }
  return order_with<SuiteSparse_long>(amd_l2, graph, first, capacity);
} catch (const std::bad_alloc&) {
  throw MemoryError(fmt::format(
      "host memory ran out in the minimum degree ordering of {} rows; free some and try again",
      graph.n));
}

}  // namespace corbel
