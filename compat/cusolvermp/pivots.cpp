#include "pivots.hpp"

#include <algorithm>

namespace corbel::cusolvermp {
namespace {

using Numbers = std::vector<std::int64_t>;

/// The rows or the columns of a view. Pivot k lies with the k-th of them.
struct Axis {
  Axis(const dense::Grid& grid, const dense::View& a, bool rows)
      : is_rows(rows),
        size(rows ? a.layout.rows : a.layout.columns),
        block(rows ? a.layout.row_block : a.layout.column_block),
        first(rows ? a.first_row : a.first_column),
        pivots(std::min(a.rows, a.columns)),
        source(rows ? a.layout.row_source : a.layout.column_source),
        places(rows ? grid.rows() : grid.columns()),
        place(rows ? grid.row() : grid.column()) {
    if (pivots < 0 || first > size - pivots) throw InputError("the submatrix is not inside A");
  }

  [[nodiscard]] std::int64_t before(std::int64_t index, int at) const {
    return dense::local_count(index, block, at, source, places);
  }
  [[nodiscard]] int owner(std::int64_t k) const {
    return static_cast<int>((source + (first + k) / block) % places);
  }
  [[nodiscard]] std::int64_t local(std::int64_t k) const { return before(first + k, owner(k)); }
  [[nodiscard]] std::int64_t longest() const { return before(size, source); }
  [[nodiscard]] std::int64_t shortest() const {
    return before(size, (source + places - 1) % places);
  }
  /// This rank's pivots lie side by side.
  [[nodiscard]] std::int64_t start() const { return before(first, place); }
  [[nodiscard]] std::size_t bytes() const {
    return (before(first + pivots, place) - start()) * sizeof(std::int64_t);
  }

  bool is_rows;
  std::int64_t size;
  std::int64_t block;
  std::int64_t first;
  std::int64_t pivots;
  int source;
  int places;
  int place;
};

Axis callers_axis(const Call& call, const dense::View& a) {
  const Axis rows(call.grid, a, true);
  const Axis columns(call.grid, a, false);
  return columns.longest() <= rows.shortest() + rows.block ? columns : rows;
}

/// Of one length on all ranks, and never empty.
Numbers room_along(const Axis& axis) { return Numbers(axis.longest() + 1); }

Numbers move_over(const Call& call, const Numbers& mine, const Axis& from, const Axis& to) {
  if (from.is_rows == to.is_rows) return mine;
  const Arrangement& arrangement = call.arrangement;
  Numbers all(mine.size() * arrangement.ranks.size());
  arrangement.ranks.all_gather(mine.data(), all.data(), mine.size() * sizeof(std::int64_t));
  const bool ranks_run_along =
      from.is_rows == (arrangement.order == dense::GridOrder::column_major);
  const std::size_t ranks_apart = ranks_run_along ? 1 : to.places;
  Numbers moved = room_along(to);
  for (std::int64_t k = 0; k < to.pivots; ++k) {
    if (to.owner(k) != to.place) continue;
    moved[to.local(k)] = all[from.owner(k) * ranks_apart * mine.size() + from.local(k)];
  }
  return moved;
}

void require_array(const Axis& axis, const std::int64_t* callers) {
  if (axis.bytes() > 0) required(callers, "the array of pivots");
}

}  // namespace

bool is_pivoting(const Call& call, const std::int64_t* callers) {
  const char mine = callers != nullptr ? 1 : 0;
  std::vector<char> all(call.arrangement.ranks.size());
  call.arrangement.ranks.all_gather(&mine, all.data(), 1);
  return std::ranges::count(all, 1) > 0;
}

Numbers make_pivots(const Call& call, const dense::View& a) {
  return room_along(Axis(call.grid, a, true));
}

void store_pivots(const Call& call, const dense::View& a, const Numbers& pivots,
                  std::int64_t* callers) {
  const Axis axis = callers_axis(call, a);
  require_array(axis, callers);
  const Numbers moved = move_over(call, pivots, Axis(call.grid, a, true), axis);
  if (callers != nullptr) {
    copy(callers + axis.start(), &moved[axis.start()], axis.bytes(), call.stream);
  }
}

Numbers load_pivots(const Call& call, const dense::View& a, const std::int64_t* callers) {
  const Axis axis = callers_axis(call, a);
  require_array(axis, callers);
  Numbers mine = room_along(axis);
  if (callers != nullptr) {
    copy(&mine[axis.start()], callers + axis.start(), axis.bytes(), call.stream);
  }
  return move_over(call, mine, axis, Axis(call.grid, a, true));
}

}  // namespace corbel::cusolvermp
