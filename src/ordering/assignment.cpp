// Shortest augmenting paths, after Duff and Koster (2001). An edge is *tight* if its reduced cost
// is zero. A greedy pass along tight edges matches most rows, and Dijkstra's algorithm the rest.
// Where its searches grow long, an auction takes over: it is up to 30 times faster, for being
// slightly inexact. The few rows that the auction leaves get a search again.
#include "ordering/assignment.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "core/interruption.hpp"
#include "ordering/auction.hpp"

namespace corbel {
namespace {

constexpr Offset unreached = std::numeric_limits<Offset>::max();
/// The distance of a column through which no augmenting path can ever pass.
constexpr Offset dead_end = -1;
/// Searches may read this many entries, a fraction of a millisecond, before an auction is held.
constexpr Offset exact_budget = 50'000;
/// Each search adds this many rows of mean length, about what an auction reads for a free row.
constexpr Offset rows_per_cheap_search = 5;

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
      augment_while_cheap();
    }
    if (!free_rows_.empty()) {
      matching_.least = false;
      for (const Index row : auction(*costs_, std::move(free_rows_), matching_, *duals_)) {
        augment_from(row);
      }
    }
    const auto& columns = matching_.column_of_row;
    matching_.size =
        costs_->size() - static_cast<Index>(std::count(columns.begin(), columns.end(), none));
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

  /// Takes free rows while their searches stay short.
  void augment_while_cheap() {
    const Offset allowance = rows_per_cheap_search * (costs_->entries() / costs_->size() + 1);
    auto row = free_rows_.begin();
    for (Offset budget = exact_budget; row != free_rows_.end() && scanned_ <= budget; ++row) {
      augment_from(*row);
      budget += allowance;
    }
    free_rows_.erase(free_rows_.begin(), row);
  }

  /// Offers the columns of row i, which is at `distance` from the root.
  void relax(Index i, Offset distance) {
    const Offset dual = duals_->rows[i];
    scanned_ += costs_->end(i) - costs_->begin(i);
    for (Offset k = costs_->begin(i); k < costs_->end(i) && distance < shortest_; ++k) {
      const Index j = costs_->column(k);
      // An auction leaves some reduced costs slightly negative.
      const Offset through =
          distance + std::max<Offset>(0, costs_->cost(k) - dual - duals_->columns[j]);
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

  void augment_from(Index root) {
    Interruption::poll();
    search(root);
    if (end_ == none) {
      for (const Index j : reached_) distance_[j] = dead_end;
      return;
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
  }

  const CostMatrix* costs_;
  Duals* duals_;
  Assignment matching_;
  std::vector<Index> free_rows_;
  Offset scanned_ = 0;  ///< entries, by all searches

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
  const Array<Offset> first_duals = duals.columns;
  Assignment matching = Matcher(costs, duals).run();
  if (!matching.least) lower_prices(costs, matching, first_duals, duals);
  return matching;
}

}  // namespace corbel
