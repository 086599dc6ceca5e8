// Eliminating a connected part of A₁₁ joins each border row that has an entry in its columns to
// each border column that has one in its rows.
#include <algorithm>
#include <numeric>
#include <vector>

#include "solver/schur.hpp"

namespace corbel {
namespace {

/// Disjoint sets of rows, each named by one of its members.
class Parts {
 public:
  explicit Parts(Index n) : parent_(n) { std::iota(parent_.begin(), parent_.end(), 0); }

  Index find(Index i) {
    while (parent_[i] != i) i = parent_[i] = parent_[parent_[i]];
    return i;
  }

  void join(Index i, Index j) {
    const Index a = find(i);
    const Index b = find(j);
    parent_[std::max(a, b)] = std::min(a, b);
  }

 private:
  Array<Index> parent_;
};

/// (part, column of S) for each way from a part into the border, ascending.
std::vector<std::pair<Index, Index>> list_exits(const Pattern& pattern, const Array<Index>& place,
                                                Parts& parts) {
  std::vector<std::pair<Index, Index>> exits;
  for (Index i = 0; i < pattern.n; ++i) {
    if (place[i] != none) continue;
    for (const Index j : pattern.row(i)) {
      place[j] == none ? parts.join(i, j) : void(exits.emplace_back(i, place[j]));
    }
  }
  for (auto& exit : exits) exit.first = parts.find(exit.first);
  std::sort(exits.begin(), exits.end());
  exits.erase(std::unique(exits.begin(), exits.end()), exits.end());
  return exits;
}

}  // namespace

Pattern schur_pattern_of(const Pattern& pattern, std::span<const Index> border) {
  Pattern result{.n = static_cast<Index>(border.size()), .columns = {}};
  Array<Index> place(pattern.n, none);
  for (Index k = 0; k < result.n; ++k) place[border[k]] = k;
  Parts parts(pattern.n);
  const auto exits = list_exits(pattern, place, parts);

  Array<Index> last_visitor(pattern.n, none);
  std::vector<bool> is_filled(result.n);
  for (Index k = 0; k < result.n; ++k) {
    for (const Index j : pattern.row(border[k])) {
      if (place[j] != none) {
        is_filled[place[j]] = true;
      } else if (const Index part = parts.find(j); std::exchange(last_visitor[part], k) != k) {
        auto exit = std::lower_bound(exits.begin(), exits.end(), std::pair(part, 0));
        for (; exit != exits.end() && exit->first == part; ++exit) is_filled[exit->second] = true;
      }
    }
    for (Index column = 0; column < result.n; ++column) {
      if (is_filled[column]) result.columns.push_back(column);
      is_filled[column] = false;
    }
    result.starts.push_back(std::ssize(result.columns));
  }
  return result;
}

}  // namespace corbel
