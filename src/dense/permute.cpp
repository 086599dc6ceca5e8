// Reorders the rows or columns of a matrix in place. Only those that move are touched.
#include <numeric>

#include "dense/algorithms.hpp"
#include "dense/transfer.hpp"

namespace corbel::cyclic {

void permute(Mesh& mesh, Queue& queue, Side side, std::span<const Index> sources, const Matrix& a) {
  if (a.local.empty()) return;
  const bool rows = side == Side::left;
  const Axis& axis = rows ? a.rows : a.columns;
  IndexLists leaving(axis.ranks);
  IndexLists coming(axis.ranks);
  Offset moved = 0;
  for (Index to = 0; to < std::ssize(sources); ++to) {
    const Index from = sources[to];
    if (from == to) continue;
    ++moved;
    if (axis.owns(from)) leaving.append(axis.owner(to), axis.local(from));
    if (axis.owns(to)) coming.append(axis.owner(from), axis.local(to));
  }
  if (moved == 0) return;
  Workspace lists(mesh, queue);
  leaving.upload(queue, lists);
  coming.upload(queue, lists);

  const Index length = rows ? a.local.columns : a.local.rows;
  const Offset message = mesh.backend().tuning(axis.size).message;
  const auto round = static_cast<Index>(std::clamp<Offset>(message / moved, 1, length));
  const auto select = [&](Block list) { return rows ? Selection{list, {}} : Selection{{}, list}; };
  for (Index first = 0, count = 0; first < length; first += count) {
    count = std::min(round, length - first);
    const Block strip = rows ? a.local.column_range(first, count) : a.local.row_range(first, count);
    Workspace workspace(mesh, queue);
    const auto parcel = [&](Index lines) {
      return rows ? workspace.block(a.type(), lines, count)
                  : workspace.block(a.type(), count, lines);
    };
    std::vector<Parcel> sends;
    std::vector<Parcel> receives;
    Block kept;
    for (int place = 0; place < axis.ranks; ++place) {
      const Block out = parcel(leaving.count(place));
      queue.move(out.rows, out.columns, strip, select(leaving[place]), out, {});
      if (place == axis.rank) {
        kept = out;
      } else {
        sends.push_back({place, out});
        receives.push_back({place, parcel(coming.count(place))});
      }
    }
    mesh.team(axis).exchange(queue, sends, receives);
    receives.push_back({axis.rank, kept});
    for (const auto& [place, in] : receives) {
      queue.move(in.rows, in.columns, in, {}, strip, select(coming[place]));
    }
  }
}

void permute(Mesh& mesh, Side side, std::span<const Index> sources, const Matrix& a) {
  permute(mesh, mesh.queue(), side, sources, a);
}

std::vector<Index> sources_after(std::span<const Index> pivots, Index base, Index rows) {
  std::vector<Index> sources(rows);
  std::iota(sources.begin(), sources.end(), 0);
  // Bounded, since no promise covers the pivots of a panel that overflowed.
  for (Index i = 0; i < std::ssize(pivots); ++i)
    std::swap(sources[i], sources[std::clamp(pivots[i] - base, 0, rows - 1)]);
  return sources;
}

void reorder(std::span<Index> list, std::span<const Index> sources) {
  const std::vector<Index> before(list.begin(), list.end());
  for (std::size_t i = 0; i < sources.size(); ++i) list[i] = before[sources[i]];
}

}  // namespace corbel::cyclic
