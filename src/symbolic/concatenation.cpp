#include "symbolic/concatenation.hpp"

#include <algorithm>
#include <vector>

#include "core/parallel.hpp"

namespace corbel {
namespace {

/// The sums over the parts before one.
struct Start {
  Index position = 0;
  Index front = 0;
  Index child = 0;
  Offset update = 0;
  Offset entry = 0;
};

template <class T>
void place(std::span<const T> from, T shift, T* to) {
  std::ranges::transform(from, to, [shift](T value) { return value + shift; });
}

/// Leaves out the first start, which is the last of the part before.
template <class T>
void place_starts(const Array<T>& from, T shift, T* to) {
  place(std::span(from).subspan(1), shift, to + 1);
}

void place_part(const Structure& part, const Start& at, Structure& whole) {
  place_starts(part.pivot_starts, at.position, &whole.pivot_starts[at.front]);
  place_starts(part.child_starts, at.child, &whole.child_starts[at.front]);
  place_starts(part.update_starts, at.update, &whole.update_starts[at.front]);
  place_starts(part.entry_starts, at.entry, &whole.entry_starts[at.position]);
  std::ranges::transform(part.parent, whole.parent.data() + at.front,
                         [&](Index parent) { return parent == none ? none : parent + at.front; });
  place<Index>(part.child_list, at.front, whole.child_list.data() + at.child);
  place<Index>(part.update_positions, at.position, whole.update_positions.data() + at.update);
  std::ranges::copy(part.update_in_parent, whole.update_in_parent.data() + at.update);
  std::ranges::copy(part.entries, whole.entries.data() + at.entry);
}

}  // namespace

Structure concatenate(std::span<const Structure* const> parts, int threads) {
  Structure whole;
  std::vector<Start> starts;
  Start end;
  for (const Structure* part : parts) {
    starts.push_back(end);
    end = {end.position + part->n, end.front + part->fronts(),
           end.child + part->child_starts.back(), end.update + part->update_starts.back(),
           end.entry + part->entry_starts.back()};
    whole.symmetric = part->symmetric;
  }
  whole.n = end.position;
  whole.pivot_starts.resize(end.front + 1);
  whole.parent.resize(end.front);
  whole.child_starts.resize(end.front + 1);
  whole.child_list.resize(end.child);
  whole.update_starts.resize(end.front + 1);
  whole.update_positions.resize(end.update);
  whole.update_in_parent.resize(end.update);
  whole.entry_starts.resize(Offset{end.position} + 1);
  whole.entries.resize(end.entry);
  constexpr Offset parts_at_once = 8;
  parallel_for(threads, std::ssize(parts), parts_at_once,
               [&](Offset k) { place_part(*parts[k], starts[k], whole); });
  return whole;
}

}  // namespace corbel
