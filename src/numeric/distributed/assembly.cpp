// In each round every child sends one strip, so buffers are no larger than a few panels.
#include "numeric/distributed/assembly.hpp"

#include "core/interruption.hpp"
#include "dense/transfer.hpp"

namespace corbel::distributed {
namespace {

using cyclic::IndexLists;
using cyclic::Mesh;
using cyclic::Parcel;
using cyclic::Workspace;

/// Entries go to their places through indices, which must fit an Index.
constexpr Offset most_indexed = Offset{1} << 30;

void place_entries(Mesh& mesh, const Front& front, Piece& piece,
                   std::span<const FrontEntry> entries, Block values) {
  piece.require_zeros();
  const Matrix& target = piece.matrix;
  if (target.local.empty()) return;
  const auto width = static_cast<Index>(std::max<Offset>(most_indexed / target.local.rows, 1));
  for (Index first = 0, count = 0; first < target.local.columns; first += count) {
    count = std::min(width, target.local.columns - first);
    IndexLists places(2);
    for (Index k = 0; k < values.rows; ++k) {
      const Index i = front.inherited + entries[k].row - piece.row;
      const Index j = front.inherited + entries[k].column - piece.column;
      if (j < 0 || j >= target.columns.size) continue;
      const Index local = target.columns.local(j) - first;
      if (local < 0 || local >= count) continue;
      places.append(0, k);
      places.append(1, target.rows.local(i) + local * target.local.rows);
    }
    Workspace workspace(mesh);
    places.upload(mesh.queue(), workspace);
    const Block flat = target.local.column_range(first, count).shaped(target.local.rows * count, 1);
    mesh.queue().move(places.count(0), 1, values, {places[0], {}}, flat, {places[1], {}});
  }
}

void place_entries(Mesh& mesh, Front& front, std::span<const FrontEntry> entries,
                   const void* values) {
  Workspace workspace(mesh);
  const Block here = workspace.block(front.type, static_cast<Index>(entries.size()));
  mesh.queue().upload({const_cast<void*>(values), front.type, here.rows, 1}, here);
  for (Piece* piece : {&front.columns, &front.rows})
    place_entries(mesh, front, *piece, entries, here);
}

/// A block from one rank of a child, and the front's lines that its rows and columns belong to.
struct Arrival {
  Block block;
  std::vector<Index> rows;
  std::vector<Index> columns;
};

/// The lines that an axis has from `origin` on: the first one's place in the list, and their local
/// indices.
struct Overlap {
  Index first = 0;
  std::vector<Index> locals;

  Overlap(const std::vector<Index>& lines, const Axis& axis, Index origin) {
    auto line = std::lower_bound(lines.begin(), lines.end(), origin);
    first = static_cast<Index>(line - lines.begin());
    for (; line != lines.end() && *line < origin + axis.size; ++line)
      locals.push_back(axis.local(*line - origin));
  }
  [[nodiscard]] Index size() const { return static_cast<Index>(locals.size()); }
};

void add_on_host(Block from, const Overlap& rows, const Overlap& columns, Block to) {
  visit(to.type, [&]<class T>(T) {
    for (Index j = 0; j < from.columns; ++j) {
      const T* source = from.column_range(j, 1).as<T>();
      T* target = to.column_range(columns.locals[j], 1).as<T>();
      for (Index i = 0; i < from.rows; ++i) target[rows.locals[i]] += source[i];
    }
  });
}

void add_to(Mesh& mesh, Piece& piece, const Arrival& arrival) {
  const Overlap columns(arrival.columns, piece.matrix.columns, piece.column);
  if (columns.size() == 0) return;
  const Overlap rows(arrival.rows, piece.matrix.rows, piece.row);
  if (rows.size() == 0) return;
  piece.require_zeros();
  const Block term = arrival.block.part(rows.first, columns.first, rows.size(), columns.size());
  if (piece.site.is_host()) return add_on_host(term, rows, columns, piece.matrix.local);

  cyclic::Queue& queue = mesh.queue();
  Workspace workspace(mesh);
  const auto uploaded = [&](const Overlap& overlap) {
    const Block list = workspace.block(Type::index, overlap.size());
    queue.upload(Block::of(overlap.locals.data(), overlap.size()), list);
    return list;
  };
  const cyclic::Selection selection{uploaded(rows), uploaded(columns)};
  const Block sum = workspace.block(term.type, term.rows, term.columns);
  queue.move(sum.rows, sum.columns, piece.matrix.local, selection, sum, {});
  queue.add(1, term, 1, {sum});
  queue.move(sum.rows, sum.columns, sum, {}, piece.matrix.local, selection);
}

class Round {
 public:
  Round(Mesh& mesh, Front& front) : mesh_(mesh), front_(front), workspace_(mesh) {}

  void include(const Contribution& child, std::size_t strip) {
    Block own;
    if (child.block != nullptr) own = pack(child, std::move(child.block->pieces[strip]));
    const Rectangle shape = child.strips[strip];
    const auto rows = mine(child, child.layout.rows, front_.layout.rows, shape.row, shape.rows);
    const auto columns =
        mine(child, child.layout.columns, front_.layout.columns, shape.column, shape.columns);
    int peer = child.first_member;
    for (const std::vector<Index>& down : rows) {
      for (const std::vector<Index>& across : columns) {
        Block block = own;
        if (peer != mesh_.all().rank()) {
          block = workspace_.block(front_.type, static_cast<Index>(down.size()),
                                   static_cast<Index>(across.size()));
          receives_.push_back({peer, block});
        }
        if (!block.empty()) arrivals_.push_back({block, down, across});
        ++peer;
      }
    }
  }

  void run() {
    mesh_.all().exchange(mesh_.queue(), sends_, receives_);
    const std::vector<Piece*> pieces = front_.pieces();
    for (const Arrival& arrival : arrivals_) {
      for (Piece* piece : pieces) add_to(mesh_, *piece, arrival);
    }
  }

 private:
  /// The front's lines that this rank holds among some of a child's, by the place that sends them.
  static std::vector<std::vector<Index>> mine(const Contribution& child, const Axis& from,
                                              const Axis& to, Index first, Index count) {
    std::vector<std::vector<Index>> lines(from.ranks);
    for (Index i = first; i < first + count; ++i) {
      if (to.owns(child.lines[i])) lines[from.owner(i)].push_back(child.lines[i]);
    }
    return lines;
  }

  /// Makes a parcel for each other rank, and returns this rank's own.
  Block pack(const Contribution& child, Piece piece) {
    if (piece.matrix.local.empty()) return {};
    if (piece.site.is_host() != front_.site.is_host()) piece.move_to(front_.site);
    cyclic::Queue& queue = mesh_.queue();
    const auto by_owner = [&](const Axis& from, Index origin, const Axis& to) {
      IndexLists lists(to.ranks);
      for (Index i = 0, end = from.local_size(); i < end; ++i)
        lists.append(to.owner(child.lines[origin + from.global(i)]), i);
      lists.upload(queue, workspace_);
      return lists;
    };
    const Layout& layout = front_.layout;
    const IndexLists rows = by_owner(piece.matrix.rows, piece.row, layout.rows);
    const IndexLists columns = by_owner(piece.matrix.columns, piece.column, layout.columns);
    Block own;
    for (int peer = 0; peer < mesh_.all().size(); ++peer) {
      const int row = layout.rows.place_of(peer);
      const int column = layout.columns.place_of(peer);
      const Block parcel = workspace_.block(front_.type, rows.count(row), columns.count(column));
      if (parcel.empty()) continue;
      queue.move(parcel.rows, parcel.columns, piece.matrix.local, {rows[row], columns[column]},
                 parcel, {});
      if (peer == mesh_.all().rank()) {
        own = parcel;
      } else {
        sends_.push_back({peer, parcel});
      }
    }
    return own;
  }

  Mesh& mesh_;
  Front& front_;
  Workspace workspace_;
  std::vector<Parcel> sends_;
  std::vector<Parcel> receives_;
  std::vector<Arrival> arrivals_;
};

}  // namespace

void assemble(Mesh& mesh, Front& front, std::span<const FrontEntry> entries, const void* values,
              std::span<const Contribution> children) {
  place_entries(mesh, front, entries, values);
  std::size_t rounds = 0;
  for (const Contribution& child : children) rounds = std::max(rounds, child.strips.size());
  for (std::size_t strip = 0; strip < rounds; ++strip) {
    Interruption::poll();
    Round round(mesh, front);
    for (const Contribution& child : children) {
      if (strip < child.strips.size()) round.include(child, strip);
    }
    round.run();
  }
  mesh.pool().release_idle();
  for (Piece* piece : front.pieces()) piece->require_zeros();
}

}  // namespace corbel::distributed
