#include "symbolic/front_maps.hpp"

#include <algorithm>
#include <numeric>

#include "core/system_pages.hpp"
#include "symbolic/forest.hpp"

namespace corbel {
namespace {

/// The first place from `from` that holds `row`, which is there. Quick when it is near.
const Index* gallop(const Index* from, const Index* end, Index row) {
  Offset step = 1;
  while (step < end - from && from[step] <= row) {
    from += step;
    step *= 2;
  }
  return *from == row ? from : std::lower_bound(from, from + std::min(step, end - from), row);
}

/// Each position finds the entries that belong to it, so threads need not agree on slots.
class EntryMapper {
 public:
  EntryMapper(const MatchedPattern& matrix, const MatrixGraph& graph, Structure& structure,
              int threads)
      : matrix_(matrix), graph_(&graph), structure_(&structure), position_(structure.n) {
    parallel_for(threads, structure.n, light_grain,
                 [&](Index k) { position_[structure.column_order[k]] = k; });
  }

  [[nodiscard]] Offset count(Index k) const {
    const Index v = structure_->column_order[k];
    Offset diagonal = 0;
    Offset in_row = 0;
    for (const Index w : matrix_.row(v)) {
      diagonal += w == v ? 1 : 0;
      in_row += position_[w] > k ? 1 : 0;
    }
    Offset in_column = in_row;
    if (!graph_->mirrored) {
      const auto adjacent = graph_->graph.adjacent(v);
      in_column = std::count_if(adjacent.begin(), adjacent.end(), [&](Index w) {
        return position_[w] > k && matrix_.find(w, v) != none;
      });
    }
    return diagonal + in_column + (structure_->symmetric ? 0 : in_row);
  }

  /// Places the entries of positions [begin, end). `local` is scratch space for n rows.
  void place(Index begin, Index end, std::span<Index> local) const {
    const Structure& s = *structure_;
    const auto after = std::upper_bound(s.pivot_starts.begin(), s.pivot_starts.end() - 1, begin);
    auto f = static_cast<Index>(after - s.pivot_starts.begin() - 1);
    for (Index k = begin; k < end; ++f) {
      const Index stop = std::min(end, s.entry_end(f));
      if (k == stop) continue;
      Index row = s.pivots(f);
      for (const Index i : s.update_rows(f)) local[i] = row++;
      const Index first_pivot = s.pivot_starts[f];
      const Index pivot_end = s.pivot_starts[f + 1];
      for (; k < stop; ++k) {
        place(k, [&](Index i) { return i < pivot_end ? i - first_pivot : local[i]; });
      }
    }
  }

 private:
  template <class LocalRow>
  void place(Index k, LocalRow&& local_row) const {
    Structure& s = *structure_;
    const Index v = s.column_order[k];
    const Index own = local_row(k);
    Offset slot = s.entry_starts[k];
    const auto add = [&](Offset entry, Index row, Index column) {
      s.entries[slot] = {row, column};
      s.slots.set(entry, slot++);
    };
    Offset entry = matrix_.pattern->starts[matrix_.source_row(v)];
    for (const Index w : matrix_.row(v)) {
      const Index j = position_[w];
      if (j > k && s.symmetric) {
        s.slots.set(entry, none);
      } else if (j >= k) {
        add(entry, own, local_row(j));
      }
      ++entry;
    }
    for (const Index w : graph_->mirrored ? matrix_.row(v) : graph_->graph.adjacent(v)) {
      if (position_[w] <= k) continue;
      const Offset below = matrix_.find(w, v);
      if (below != none) add(below, local_row(position_[w]), own);
    }
  }

  MatchedPattern matrix_;
  const MatrixGraph* graph_;
  Structure* structure_;
  Array<Index> position_;  ///< of each column of A
};

}  // namespace

void map_updates(Structure& structure, int threads) {
  structure.update_in_parent.resize(structure.update_positions.size());
  const Offset grain = row_grain(structure.fronts(), structure.update_starts.back());
  parallel_for(threads, structure.fronts(), grain, [&](Index f) {
    Index* out = structure.update_in_parent.data() + structure.update_starts[f];
    const Index parent = structure.parent[f];
    if (parent == none) {
      std::iota(out, out + structure.updates(f), 0);
      return;
    }
    const auto above = structure.update_rows(parent);
    const Index* next = above.data();
    for (const Index row : structure.update_rows(f)) {
      if (row < structure.pivot_starts[parent + 1]) {
        *out++ = row - structure.pivot_starts[parent];
        continue;
      }
      if (*next != row) next = gallop(next, above.data() + above.size(), row);
      *out++ = structure.pivots(parent) + static_cast<Index>(next++ - above.data());
    }
  });
}

void map_entries(const MatchedPattern& matrix, const MatrixGraph& graph, Structure& structure,
                 int threads) {
  const Index n = structure.n;
  const Offset grain = row_grain(n, matrix.pattern->size());
  const EntryMapper mapper(matrix, graph, structure, threads);
  Array<Offset>& starts = structure.entry_starts;
  starts.resize(Offset{n} + 1);
  parallel_for(threads, n, grain, [&](Index k) { starts[k + 1] = mapper.count(k); });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  system::resize_faulted(structure.entries, starts.back(), threads);
  structure.slots.reset(matrix.pattern->size(), starts.back());
  system::fault_in(structure.slots.data(), structure.slots.size_bytes(), threads);
  PerThread<Array<Index>> local(threads);
  parallel_chunks(threads, n, grain, [&](Offset begin, Offset end, int thread) {
    local[thread].resize(n);
    mapper.place(static_cast<Index>(begin), static_cast<Index>(end), local[thread]);
  });
}

}  // namespace corbel
