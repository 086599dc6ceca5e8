// Shortest augmenting paths, after Duff and Koster (2001). An edge is *tight* if its reduced cost
// is zero. Cheap searches along tight edges match most rows; Dijkstra's algorithm does the rest.
#include "ordering/assignment.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

namespace corbel {
namespace {

constexpr Offset unreached = std::numeric_limits<Offset>::max();
/// The distance of a column through which no augmenting path can ever pass.
constexpr Offset dead_end = -1;

class Matcher {
 public:
  Matcher(const CostMatrix& costs, Duals& duals)
      : costs_(&costs),
        duals_(&duals),
        matching_{Array<Index>(costs.size(), none), Array<Index>(costs.size(), none)} {}

  Assignment run() && {
    match_greedily();
    if (!free_rows_.empty()) {
      distance_.assign(costs_->size(), unreached);
      via_row_.resize(costs_->size());
      match_along_tight_paths();
    }
    Index failures = 0;
    for (const Index row : free_rows_) failures += augment_from(row) ? 0 : 1;
    matching_.size = costs_->size() - failures;
    return std::move(matching_);
  }

 private:
  [[nodiscard]] bool is_free(Index j) const { return matching_.row_of_column[j] == none; }

  [[nodiscard]] bool is_tight(Index i, Offset k) const {
    const Offset cost = costs_->cost(k);
    return cost == duals_->rows[i] + duals_->columns[costs_->column(k)] && cost != no_edge;
  }

  void match(Index i, Index j) {
    matching_.column_of_row[i] = j;
    matching_.row_of_column[j] = i;
  }

  [[nodiscard]] Index free_tight_column(Index i) const {
    for (Offset k = costs_->begin(i); k < costs_->end(i); ++k) {
      if (is_tight(i, k) && is_free(costs_->column(k))) return costs_->column(k);
    }
    return none;
  }

  void match_greedily() {
    for (Index i = 0; i < costs_->size(); ++i) {
      if (costs_->diagonal(i) == duals_->rows[i] + duals_->columns[i]) match(i, i);
    }
    for (Index i = 0; i < costs_->size(); ++i) {
      if (matching_.column_of_row[i] != none) continue;
      const Index j = free_tight_column(i);
      if (j == none) {
        free_rows_.push_back(i);
      } else {
        match(i, j);
      }
    }
  }

  /// Sweeps of depth-first searches that share their marks, so that each sweep reads an edge at
  /// most twice (Pothen and Fan, 1990). They stop when they no longer halve the free rows.
  void match_along_tight_paths() {
    for (std::size_t before = 2 * free_rows_.size();
         2 * free_rows_.size() <= before && before > 0;) {
      before = free_rows_.size();
      std::vector<bool> visited(costs_->size());
      std::erase_if(free_rows_, [&](Index row) { return augment_tightly(row, visited); });
    }
  }

  bool augment_tightly(Index root, std::vector<bool>& visited) {
    path_.assign(1, {costs_->begin(root), root});
    Index end = free_tight_column(root);
    while (end == none && !path_.empty()) {
      auto& [k, i] = path_.back();
      while (k < costs_->end(i) && (!is_tight(i, k) || visited[costs_->column(k)])) ++k;
      if (k == costs_->end(i)) {
        path_.pop_back();
        continue;
      }
      visited[costs_->column(k)] = true;
      const Index next = matching_.row_of_column[costs_->column(k)];
      path_.emplace_back(costs_->begin(next), next);
      end = free_tight_column(next);
    }
    if (end == none) return false;
    for (; !path_.empty(); path_.pop_back()) {
      const Index i = path_.back().second;
      match(i, std::exchange(end, matching_.column_of_row[i]));
    }
    return true;
  }

  /// Offers the columns of row i, which is at `distance` from the root.
  void relax(Index i, Offset distance) {
    const Offset base = distance - duals_->rows[i];
    for (Offset k = costs_->begin(i); k < costs_->end(i) && distance < shortest_; ++k) {
      const Index j = costs_->column(k);
      const Offset through = base + costs_->cost(k) - duals_->columns[j];
      if (through >= shortest_ || through >= distance_[j] || costs_->cost(k) == no_edge) continue;
      via_row_[j] = i;
      if (is_free(j)) {
        shortest_ = through;
        end_ = j;
        continue;
      }
      if (std::exchange(distance_[j], through) == unreached) reached_.push_back(j);
      if (through == distance) {
        nearest_.push_back(j);
      } else {
        heap_.emplace_back(through, j);
        std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
      }
    }
  }

  /// Finds the nearest free column, `end_`, and the distance to each column that is nearer.
  void search(Index root) {
    shortest_ = unreached;
    end_ = none;
    reached_.clear();
    nearest_.clear();
    heap_.clear();
    relax(root, 0);
    for (std::size_t next = 0; next < nearest_.size() || !heap_.empty();) {
      if (next == nearest_.size()) {
        std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
        if (heap_.back().first == distance_[heap_.back().second]) {
          nearest_.push_back(heap_.back().second);
        }
        heap_.pop_back();
        continue;
      }
      const Index j = nearest_[next++];
      if (distance_[j] >= shortest_) return;
      relax(matching_.row_of_column[j], distance_[j]);
    }
  }

  bool augment_from(Index root) {
    search(root);
    if (end_ == none) {
      for (const Index j : reached_) distance_[j] = dead_end;
      return false;
    }
    duals_->rows[root] += shortest_;
    for (const Index j : reached_) {
      const Offset slack = shortest_ - std::exchange(distance_[j], unreached);
      if (slack <= 0) continue;
      duals_->columns[j] -= slack;
      duals_->rows[matching_.row_of_column[j]] += slack;
    }
    for (Index j = end_; j != none;) {
      const Index i = via_row_[j];
      match(i, std::exchange(j, matching_.column_of_row[i]));
    }
    return true;
  }

  const CostMatrix* costs_;
  Duals* duals_;
  Assignment matching_;
  std::vector<Index> free_rows_;
  std::vector<std::pair<Offset, Index>> path_;  ///< the next edge to try, and its row

  Array<Offset> distance_;  ///< of each matched column from the root
  Array<Index> via_row_;
  std::vector<Index> reached_;
  std::vector<Index> nearest_;  ///< columns whose distance is final, in the order to scan them
  std::vector<std::pair<Offset, Index>> heap_;
  Offset shortest_ = unreached;
  Index end_ = none;
};

}  // namespace

Assignment solve_assignment(const CostMatrix& costs, Duals& duals) {
  return Matcher(costs, duals).run();
}

}  // namespace corbel
