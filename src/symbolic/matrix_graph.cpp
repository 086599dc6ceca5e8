#include "symbolic/matrix_graph.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "core/parallel.hpp"
#include "core/system_pages.hpp"

namespace corbel {
namespace {

/// Tens of microseconds of work, or less where that would leave too few tasks to keep threads busy.
constexpr Offset most_entries_per_task = 16384;
constexpr Offset least_entries_per_task = 4096;
constexpr Offset enough_tasks = 64;

/// True if each entry above the diagonal has its mirror image, and there are no others below.
bool is_mirrored(const MatchedPattern& matrix, Offset grain, int threads) {
  std::atomic<bool> missing = false;
  std::atomic<Offset> surplus_below = 0;
  parallel_chunks(threads, matrix.pattern->n, grain, [&](Offset begin, Offset end, int) {
    if (missing) return;
    Offset surplus = 0;
    bool found = true;
    for (auto i = static_cast<Index>(begin); i < end && found; ++i) {
      for (const Index j : matrix.row(i)) {
        surplus += static_cast<int>(j < i) - static_cast<int>(j > i);
        if (j > i) found &= matrix.find(j, i) != none;
      }
    }
    if (!found) missing = true;
    surplus_below += surplus;
  });
  return !missing && surplus_below == 0;
}

/// The pattern of Cᵀ, less that of C.
Pattern missing_mirror_images(const MatchedPattern& matrix, Offset grain, int threads) {
  struct Entry {
    Index row;
    Index column;
  };
  const Index n = matrix.pattern->n;
  std::vector<std::vector<Entry>> found(n / grain + 1);
  parallel_chunks(threads, n, grain, [&](Offset begin, Offset end, int) {
    std::vector<Entry> entries;
    for (auto i = static_cast<Index>(begin); i < end; ++i) {
      for (const Index j : matrix.row(i)) {
        if (matrix.find(j, i) == none) entries.push_back({j, i});
      }
    }
    found[begin / grain] = std::move(entries);
  });

  Pattern missing;
  missing.n = n;
  missing.starts.assign(Offset{n} + 1, 0);
  for (const auto& entries : found) {
    for (const Entry entry : entries) ++missing.starts[entry.row + 1];
  }
  std::partial_sum(missing.starts.begin(), missing.starts.end(), missing.starts.begin());
  missing.columns.resize(missing.size());
  Array<Offset> next = missing.starts;
  for (const auto& entries : found) {
    for (const Entry entry : entries) missing.columns[next[entry.row]++] = entry.column;
  }
  return missing;
}

}  // namespace

Offset row_grain(Index rows, Offset entries) {
  const Offset entries_per_task =
      std::clamp(entries / enough_tasks, least_entries_per_task, most_entries_per_task);
  return 1 + entries_per_task * rows / (entries + rows + 1);
}

MatrixGraph graph_of(const MatchedPattern& matrix, int threads) {
  const Index n = matrix.pattern->n;
  const Offset grain = row_grain(n, matrix.pattern->size());
  MatrixGraph result;
  result.mirrored =
      (matrix.mirrored && matrix.row_of_column.empty()) || is_mirrored(matrix, grain, threads);
  const Pattern missing =
      result.mirrored ? Pattern{} : missing_mirror_images(matrix, grain, threads);
  const auto added = [&](Index i) {
    return result.mirrored ? std::span<const Index>{} : missing.row(i);
  };

  Graph& graph = result.graph;
  graph.n = n;
  graph.starts.resize(Offset{n} + 1);
  parallel_for(threads, n, grain, [&](Index i) {
    const auto entries = static_cast<Offset>(matrix.row(i).size() + added(i).size());
    graph.starts[i + 1] = entries - (matrix.find(i, i) == none ? 0 : 1);
  });
  std::partial_sum(graph.starts.begin(), graph.starts.end(), graph.starts.begin());
  system::resize_faulted(graph.neighbours, graph.starts.back(), threads);
  parallel_for(threads, n, grain, [&](Index i) {
    Index* out = graph.neighbours.data() + graph.starts[i];
    const auto others = added(i);
    auto other = others.begin();
    for (const Index j : matrix.row(i)) {
      while (other != others.end() && *other < j) *out++ = *other++;
      if (j != i) *out++ = j;
    }
    std::copy(other, others.end(), out);
  });
  return result;
}

bool joins_partners(const Graph& graph, std::span<const Index> partner) {
  for (Index v = 0; v < std::ssize(partner); ++v) {
    const auto adjacent = graph.adjacent(v);
    if (partner[v] != none && !std::binary_search(adjacent.begin(), adjacent.end(), partner[v])) {
      return false;
    }
  }
  return true;
}

Graph with_partners_joined(const Graph& graph, std::span<const Index> partner) {
  Array<Index> other(partner.begin(), partner.end());
  for (Index v = 0; v < graph.n; ++v) {
    if (partner[v] != none) other[partner[v]] = v;
  }
  Graph joined;
  joined.n = graph.n;
  for (Index v = 0; v < graph.n; ++v) {
    const auto adjacent = graph.adjacent(v);
    const auto added = std::span(other).subspan(v, other[v] == none ? 0 : 1);
    std::set_union(adjacent.begin(), adjacent.end(), added.begin(), added.end(),
                   std::back_inserter(joined.neighbours));
    joined.starts.push_back(std::ssize(joined.neighbours));
  }
  return joined;
}

}  // namespace corbel
