#include "ordering/auction.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "core/interruption.hpp"

namespace corbel {
namespace {

/// Rows that fight over too few columns would bid for ever. All bids together may read each entry
/// this many times.
constexpr Offset passes_per_auction = 40;
/// One row's bids may read this many rows of mean length. So a dense row, which would outbid
/// thousands of others one by one, soon gives up.
constexpr Offset rows_per_bidder = 1000;
/// What a row adds to the price of its only column: enough to send all others elsewhere.
constexpr Offset only_choice_bid = Offset{4096} * cost_per_octave;

constexpr Offset unbounded = std::numeric_limits<Offset>::max();

/// Row i takes its best column, at a price that makes it slightly worse than its second best.
/// Returns the row that it displaces, or `none`.
Index bid(const CostMatrix& costs, Index i, Assignment& matching, Duals& duals) {
  Offset best = unbounded;
  Offset second = unbounded;
  Index column = none;
  costs.for_each_edge(i, [&](Index j, Offset cost) {
    const Offset total = cost - duals.columns[j];
    second = std::min(second, std::max(best, total));
    column = total < best ? j : column;
    best = std::min(best, total);
  });
  if (column == none) return none;
  duals.rows[i] = std::min(second, best + only_choice_bid) + auction_slack;
  duals.columns[column] -= duals.rows[i] - best;
  matching.column_of_row[i] = column;
  const Index displaced = std::exchange(matching.row_of_column[column], i);
  if (displaced != none) matching.column_of_row[displaced] = none;
  return displaced;
}

}  // namespace

std::vector<Index> auction(const CostMatrix& costs, std::vector<Index> free_rows,
                           Assignment& matching, Duals& duals) {
  const Offset row_budget = rows_per_bidder * (costs.entries() / costs.size() + 1);
  Offset budget = passes_per_auction * costs.entries();
  std::vector<Offset> spent(costs.size(), 0);
  std::vector<Index> left;
  std::vector<Index> displaced;
  for (; !free_rows.empty(); free_rows.swap(displaced)) {
    Interruption::poll();
    displaced.clear();
    for (const Index i : free_rows) {
      const Offset length = costs.end(i) - costs.begin(i);
      spent[i] += length;
      if (spent[i] > row_budget || budget < 0) {
        left.push_back(i);
        continue;
      }
      budget -= length;
      const Index loser = bid(costs, i, matching, duals);
      if (loser != none) displaced.push_back(loser);
    }
  }
  return left;
}

void lower_prices(const CostMatrix& costs, const Assignment& matching,
                  std::span<const Offset> ceiling, Duals& duals) {
  // A column can rise by no more than the column of any row that would then prefer it, plus that
  // row's margin. These are shortest distances, from a start at every column.
  const Index n = costs.size();
  Array<Offset> rise(n);
  for (Index j = 0; j < n; ++j) rise[j] = ceiling[j] - duals.columns[j];
  const auto scan = [&](Index column, auto&& on_lowered) {
    const Index i = matching.row_of_column[column];
    if (i == none) return;
    costs.for_each_edge(i, [&](Index j, Offset cost) {
      const Offset margin = cost - duals.rows[i] - duals.columns[j] + auction_slack;
      const Offset limit = rise[column] + std::max<Offset>(0, margin);
      if (limit >= rise[j]) return;
      rise[j] = limit;
      on_lowered(j);
    });
  };
  // One sweep settles most columns. Only those lowered after their turn need Dijkstra's algorithm.
  std::vector<bool> stale(n);
  for (Index column = 0; column < n; ++column) {
    stale[column] = false;
    scan(column, [&](Index j) { stale[j] = true; });
  }
  using Label = std::pair<Offset, Index>;
  std::priority_queue<Label, std::vector<Label>, std::greater<>> queue;
  const auto enqueue = [&](Index j) { queue.emplace(rise[j], j); };
  for (Index j = 0; j < n; ++j) {
    if (stale[j]) enqueue(j);
  }
  while (!queue.empty()) {
    const Label label = queue.top();
    queue.pop();
    if (label.first == rise[label.second]) scan(label.second, enqueue);
  }
  for (Index j = 0; j < n; ++j) {
    duals.columns[j] += rise[j];
    if (matching.row_of_column[j] != none) duals.rows[matching.row_of_column[j]] -= rise[j];
  }
}

}  // namespace corbel
