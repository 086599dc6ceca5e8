#include "dense/transfer.hpp"

#include "dense/algorithms.hpp"

namespace corbel::cyclic {
namespace {

bool has_gaps(Block a) { return a.columns > 1 && a.stride != a.rows; }

/// Ranks with the same number hold one copy of A between them.
int replica_of(const Matrix& a, int rank) {
  return rank - a.rows.place_of(rank) * a.rows.step - a.columns.place_of(rank) * a.columns.step;
}

}  // namespace

IndexLists::IndexLists(const Axis& mine, const Axis& other) : IndexLists(other.ranks) {
  const Index count = mine.local_size();
  for (Index local = 0; local < count;) {
    const Index first = mine.global(local);
    const Index end = local + std::min(mine.run_end(first), other.run_end(first)) - first;
    for (const int place = other.owner(first); local < end; ++local) append(place, local);
  }
}

void IndexLists::upload(Queue& queue, Workspace& workspace) {
  const auto is_identity = [](const std::vector<Index>& list) {
    Index next = 0;
    return std::all_of(list.begin(), list.end(), [&](Index i) { return i == next++; });
  };
  std::vector<Index> all;
  std::vector<Index> starts;
  for (const std::vector<Index>& list : lists_) {
    starts.push_back(is_identity(list) ? none : static_cast<Index>(all.size()));
    if (starts.back() != none) all.insert(all.end(), list.begin(), list.end());
  }
  const Block block = workspace.block(Type::index, static_cast<Index>(all.size()));
  queue.upload(Block::of(all.data(), block.rows), block);
  for (int place = 0; place < std::ssize(lists_); ++place) {
    if (starts[place] != none) uploaded_[place] = block.row_range(starts[place], count(place));
  }
}

Transfer::Transfer(Mesh& mesh, Queue& queue, const Matrix& a, Form form, const Matrix& b,
                   Diagonals where)
    : queue_(queue), form_(form), b_(b), where_(where), workspace_(mesh, queue) {
  if (b.empty()) return;
  const Axis& down = form.transpose ? a.columns : a.rows;
  const Axis& across = form.transpose ? a.rows : a.columns;
  const bool aligned = down.matches(b.rows);
  if (aligned && across.matches(b.columns)) {
    queue.add(1, {a.local, form}, 0, b, where);
  } else if (aligned && b.columns.ranks == 1 && across.run_end(0) == across.size) {
    start_broadcast(mesh, a, across);
  } else {
    start_exchange(mesh, a);
  }
}

void Transfer::start_broadcast(Mesh& mesh, const Matrix& a, const Axis& across) {
  Block target = b_.local;
  if (has_gaps(target) || !where_.is_all()) {
    target = assembled_ = workspace_.block(target.type, target.rows, target.columns);
  }
  if (across.owns(0)) queue_.add(1, {a.local, form_}, 0, {target});
  form_ = {};
  request_ = mesh.team(across).start_broadcast(queue_, target, across.source);
}

// Parcels travel as A holds them. Peers that need the same entries are sent the same parcel.
void Transfer::start_exchange(Mesh& mesh, const Matrix& a) {
  const Axis& to_rows = form_.transpose ? b_.columns : b_.rows;
  const Axis& to_columns = form_.transpose ? b_.rows : b_.columns;
  Block target = b_.local;
  if (form_.transpose || form_.conjugate || !where_.is_all()) {
    target = assembled_ = workspace_.block(a.type(), to_rows.local_size(), to_columns.local_size());
  }
  IndexLists rows_out(a.rows, to_rows);
  IndexLists columns_out(a.columns, to_columns);
  IndexLists rows_in(to_rows, a.rows);
  IndexLists columns_in(to_columns, a.columns);
  for (IndexLists* lists : {&rows_out, &columns_out}) {
    if (!a.local.empty()) lists->upload(queue_, workspace_);
  }
  for (IndexLists* lists : {&rows_in, &columns_in}) {
    if (!target.empty()) lists->upload(queue_, workspace_);
  }

  const Team& all = mesh.all();
  std::vector<Block> packed(std::size_t{1} * to_rows.ranks * to_columns.ranks);
  std::vector<Parcel> sends;
  std::vector<Parcel> receives;
  for (int peer = 0; peer < all.size(); ++peer) {
    if (replica_of(a, peer) != replica_of(a, all.rank())) continue;
    const int row = to_rows.place_of(peer);
    const int column = to_columns.place_of(peer);
    const Selection out{rows_out[row], columns_out[column]};
    const int from_row = a.rows.place_of(peer);
    const int from_column = a.columns.place_of(peer);
    const Selection in{rows_in[from_row], columns_in[from_column]};
    const Index height = rows_in.count(from_row);
    const Index width = columns_in.count(from_column);
    if (peer == all.rank()) {
      queue_.move(height, width, a.local, out, target, in);
      continue;
    }

    Block& parcel = packed[row + column * to_rows.ranks];
    if (parcel.data == nullptr) {
      parcel = workspace_.block(a.type(), rows_out.count(row), columns_out.count(column));
      queue_.move(parcel.rows, parcel.columns, a.local, out, parcel, {});
    }
    sends.push_back({peer, parcel});
    if (height == target.rows && width == target.columns && !has_gaps(target)) {
      receives.push_back({peer, target});
    } else {
      arrivals_.push_back({workspace_.block(a.type(), height, width), in});
      receives.push_back({peer, arrivals_.back().block});
    }
  }
  request_ = all.start_exchange(queue_, sends, receives);
}

void Transfer::finish() {
  request_.wait();
  const Block target = assembled_.empty() ? b_.local : assembled_;
  for (const auto& [block, place] : arrivals_) {
    queue_.move(block.rows, block.columns, block, {}, target, place);
  }
  if (!assembled_.empty()) queue_.add(1, {assembled_, form_}, 0, b_, where_);
}

void Panel::start(const Matrix& a, Form form, const Axis& rows) {
  Queue& queue = mesh_.backend().panel_queue();
  const Index width = form.transpose ? a.rows.size : a.columns.size;
  workspace_.emplace(mesh_, queue);
  matrix_ = workspace_->matrix(a.type(), rows, Axis::whole(width));
  transfer_.emplace(mesh_, queue, a, form, matrix_);
}

void Panel::start_from_final(const Matrix& a, Form form, const Axis& rows) {
  const bool is_in_place = a.columns.ranks == 1 && a.rows.matches(rows);
  if (!is_in_place || form.transpose || form.conjugate) return start(a, form, rows);
  matrix_ = a;
}

void Panel::finish() {
  if (transfer_) transfer_->finish();
  transfer_.reset();
}

void redistribute(Mesh& mesh, Queue& queue, const Matrix& a, const Matrix& b, Form form,
                  Diagonals where) {
  if (b.empty()) return;
  // Rounds of a bounded size, cut along the longer side.
  const Offset message = mesh.backend().tuning(std::min(b.rows.size, b.columns.size)).message;
  const bool tall = b.rows.size > b.columns.size;
  const Index length = tall ? b.rows.size : b.columns.size;
  const Offset lines = message / (tall ? b.columns.size : b.rows.size);
  const bool local = a.rows.matches(form.transpose ? b.columns : b.rows) &&
                     a.columns.matches(form.transpose ? b.rows : b.columns);
  const auto round = local ? length : static_cast<Index>(std::clamp<Offset>(lines, 1, length));
  for (Index first = 0, count = 0; first < length; first += count) {
    count = std::min(round, length - first);
    const bool rows_of_a = tall != form.transpose;
    Transfer(mesh, queue, rows_of_a ? a.row_range(first, count) : a.column_range(first, count),
             form, tall ? b.row_range(first, count) : b.column_range(first, count),
             tall ? where.seen_from(first, 0) : where.seen_from(0, first))
        .finish();
  }
}

void redistribute(Mesh& mesh, const Matrix& a, const Matrix& b, Operation operation,
                  Diagonals where) {
  redistribute(mesh, mesh.queue(), a, b, operation, where);
}

}  // namespace corbel::cyclic
