#include "symbolic/distribution/share.hpp"

#include <algorithm>
#include <numeric>

#include "core/given_pattern.hpp"
#include "core/system.hpp"
#include "core/system_pages.hpp"

namespace corbel::distribution {
namespace {

/// The distinct values, ascending, that the roots have in one of a Structure's arrays of update
/// rows.
Array<Index> united(const Structure& structure, std::span<const Index> roots,
                    const Array<Index>& of_update_rows) {
  Array<Index> rows;
  for (const Index root : roots) {
    rows.insert(rows.end(), of_update_rows.begin() + structure.update_starts[root],
                of_update_rows.begin() + structure.update_starts[root + 1]);
  }
  if (roots.size() == 1) return rows;
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  rows.shrink_to_fit();
  return rows;
}

void append_range(Array<Index>& to, Index begin, Index end) {
  to.resize(to.size() + (end - begin));
  std::iota(to.end() - (end - begin), to.end(), begin);
}

/// Copies subtrees, one after another, into a Structure whose `n` and `border` are set.
class SubtreeCopier {
 public:
  SubtreeCopier(const Structure& whole, std::span<const Index> border, Structure& part)
      : whole_(whole), border_(border), part_(part) {}

  void add(Index first, Index root) {
    const Index front_shift = part_.fronts() - first;
    const Index shift = part_.pivot_starts.back() - whole_.pivot_starts[first];
    for (Index f = first; f <= root; ++f) {
      for (const Index child : whole_.children(f)) part_.child_list.push_back(child + front_shift);
      add_update_rows(f, root, shift);
      end_front(whole_.pivots(f), f == root ? none : whole_.parent[f] + front_shift);
      count_factors(whole_.pivots(f), whole_.updates(f));
    }
    add_entries(whole_.pivot_starts[first], whole_.pivot_starts[root + 1]);
    roots_.push_back(root + front_shift);
  }

  /// Puts the front that sums the border above the roots.
  void finish() {
    if (part_.border == 0) return;
    for (const Index root : roots_) {
      part_.parent[root] = part_.fronts();
      part_.child_list.push_back(root);
    }
    append_range(part_.update_positions, part_.n - part_.border, part_.n);
    append_range(part_.update_in_parent, 0, part_.border);
    end_front(0, none);
    part_.entry_starts.resize(Offset{part_.n} + 1, std::ssize(part_.entries));
  }

 private:
  void add_update_rows(Index f, Index root, Index shift) {
    const auto rows = whole_.update_rows(f);
    auto next = border_.begin();
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const bool inside = rows[i] < whole_.pivot_starts[root + 1];
      if (!inside) next = std::lower_bound(next, border_.end(), rows[i]);
      const auto in_border = static_cast<Index>(next - border_.begin());
      part_.update_positions.push_back(inside ? rows[i] + shift
                                              : part_.n - part_.border + in_border);
      part_.update_in_parent.push_back(f == root ? in_border : whole_.rows_in_parent(f)[i]);
    }
  }

  void end_front(Index pivots, Index parent) {
    part_.pivot_starts.push_back(part_.pivot_starts.back() + pivots);
    part_.parent.push_back(parent);
    part_.child_starts.push_back(static_cast<Index>(part_.child_list.size()));
    part_.update_starts.push_back(std::ssize(part_.update_positions));
  }

  void count_factors(Index pivots, Index updates) {
    for (Offset column = updates + 1; column <= updates + pivots; ++column) {
      part_.factor_nonzeros += column;
      part_.cholesky_flops += static_cast<double>(column * column);
    }
  }

  void add_entries(Index begin, Index end) {
    const Array<Offset>& starts = whole_.entry_starts;
    const Offset shift = std::ssize(part_.entries) - starts[begin];
    for (Index k = begin; k < end; ++k) part_.entry_starts.push_back(starts[k + 1] + shift);
    part_.entries.insert(part_.entries.end(), whole_.entries.begin() + starts[begin],
                         whole_.entries.begin() + starts[end]);
  }

  const Structure& whole_;
  std::span<const Index> border_;
  Structure& part_;
  std::vector<Index> roots_;
};

}  // namespace

double Share::subtree_flops() const {
  double flops = 0;
  for (const Subtree& subtree : subtrees) flops += subtree.structure->cholesky_flops;
  return symmetric ? flops : 2 * flops;
}

ShareMaker::ShareMaker(const Structure& structure, Distribution distribution, int threads)
    : structure_(structure), distribution_(std::move(distribution)), threads_(threads) {
  const auto values = static_cast<Offset>(structure.slots.size());
  sources_.reset(std::ssize(structure.entries), values);
  system::fault_in(sources_.data(), sources_.size_bytes(), threads_);
  parallel_for(threads_, values, entry_grain, [&](Offset k) {
    if (structure.slots[k] != none) sources_.set(structure.slots[k], k);
  });
}

Offset ShareMaker::entry_count(const Distribution::Bundle& bundle) const {
  Offset count = 0;
  for (const Index root : bundle.roots) {
    count += structure_.entry_starts[structure_.pivot_starts[root + 1]] -
             structure_.entry_starts[structure_.pivot_starts[distribution_.first_descendant[root]]];
  }
  return count;
}

Offset ShareMaker::most_sources(int rank) const {
  Offset count = 0;
  for (const Distribution::Bundle& bundle : distribution_.bundles) {
    if (bundle.rank == rank) count += entry_count(bundle);
  }
  for (const Distribution::Top& top : distribution_.top) {
    if (!top.grid.contains(rank)) continue;
    count += structure_.entry_starts[structure_.pivot_starts[top.front + 1]] -
             structure_.entry_starts[structure_.pivot_starts[top.front]];
  }
  return count;
}

Share ShareMaker::share(int rank) const {
  Share share;
  share.rank = rank;
  share.ranks = distribution_.ranks;
  share.n = structure_.n;
  share.symmetric = structure_.symmetric;
  share.sources.reserve(most_sources(rank));
  system::prefer_huge_pages(share.sources.data(), share.sources.capacity() * sizeof(Offset));

  const std::vector<Distribution::Top>& top = distribution_.top;
  Array<Index> own_index(top.size());
  Index count = 0;
  for (std::size_t t = 0; t < top.size(); ++t) {
    own_index[t] = top[t].grid.contains(rank) ? count++ : none;
  }
  share.fronts.resize(count);
  const auto own = [&](Index t) { return t == none ? none : own_index[t]; };

  for (const Distribution::Bundle& bundle : distribution_.bundles) {
    const Index parent = own(bundle.parent);
    if (parent != none) {
      share.fronts[parent].children.push_back(
          {{.first_rank = bundle.rank},
           false,
           bundle.rank == rank ? static_cast<Index>(share.subtrees.size()) : none,
           united(structure_, bundle.roots, structure_.update_in_parent)});
    }
    if (bundle.rank == rank) share.subtrees.push_back(take_subtree(bundle, parent, share));
  }
  for (std::size_t t = 0; t < top.size(); ++t) {
    const Index parent = own(top[t].parent);
    if (parent != none) {
      const auto rows = structure_.rows_in_parent(top[t].front);
      share.fronts[parent].children.push_back(
          {top[t].grid, true, own_index[t], {rows.begin(), rows.end()}});
    }
    if (own_index[t] != none) fill_front(top[t], parent, share.fronts[own_index[t]], share);
  }
  return share;
}

Subtree ShareMaker::take_subtree(const Distribution::Bundle& bundle, Index parent,
                                 Share& share) const {
  Subtree subtree{{}, {}, parent, std::ssize(share.sources)};
  for (const Index root : bundle.roots) {
    const Index begin = structure_.pivot_starts[distribution_.first_descendant[root]];
    const Index end = structure_.pivot_starts[root + 1];
    append_range(subtree.positions, begin, end);
    append_range(share.positions, begin, end);
    const Offset first = structure_.entry_starts[begin];
    const Offset count = structure_.entry_starts[end] - first;
    share.sources.resize(share.sources.size() + count);
    const auto added = std::span(share.sources).last(count);
    parallel_for(threads_, count, entry_grain, [&](Offset e) { added[e] = sources_[first + e]; });
  }
  const Array<Index> border = united(structure_, bundle.roots, structure_.update_positions);
  subtree.positions.insert(subtree.positions.end(), border.begin(), border.end());

  auto part = std::make_shared<Structure>();
  part->n = static_cast<Index>(subtree.positions.size());
  part->border = static_cast<Index>(border.size());
  part->symmetric = structure_.symmetric;
  system::reserve_faulted(part->entries, entry_count(bundle), threads_);
  SubtreeCopier copier(structure_, border, *part);
  for (const Index root : bundle.roots) copier.add(distribution_.first_descendant[root], root);
  copier.finish();
  subtree.structure = std::move(part);
  return subtree;
}

void ShareMaker::fill_front(const Distribution::Top& top, Index parent, TopFront& front,
                            Share& share) const {
  const auto rows = structure_.update_rows(top.front);
  front.id = top.front;
  front.parent = parent;
  front.grid = top.grid;
  front.first_pivot = structure_.pivot_starts[top.front];
  front.pivots = structure_.pivots(top.front);
  front.update_positions.assign(rows.begin(), rows.end());
  front.first_entry = std::ssize(share.sources);

  const Index end = front.first_pivot + front.pivots;
  for (Offset e = structure_.entry_starts[front.first_pivot]; e < structure_.entry_starts[end];
       ++e) {
    const FrontEntry entry = structure_.entries[e];
    if (top.grid.owner(entry.row, entry.column) != share.rank) continue;
    front.entries.push_back(entry);
    share.sources.push_back(sources_[e]);
  }
  if (top.grid.leader() == share.rank) append_range(share.positions, front.first_pivot, end);
}

}  // namespace corbel::distribution
