#include "dense/spectral/trailing_matrix.hpp"

#include <algorithm>

#include "dense/spectral/device.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// A triangle is updated in strips, which reach above the diagonal by about their width.
constexpr Index most_strips = 12;
/// Their width is a multiple of this, which keeps the products aligned.
constexpr Index strip_grain = 32;

void upload_own_indices(Queue& queue, const Axis& axis, Block room) {
  std::vector<Index> indices(axis.local_size());
  for (Index i = 0; i < room.rows; ++i) indices[i] = axis.global(i);
  upload_indices(queue, indices, room);
}

Block rows_from(Block block, Index first) { return block.row_range(first, block.rows - first); }

}  // namespace

TrailingMatrix::TrailingMatrix(Mesh& mesh, const Matrix& a, bool hermitian)
    : mesh_(mesh), a_(a), hermitian_(hermitian), workspace_(mesh) {
  const Type type = a.type();
  const Index rows = a.local.rows;
  const Index columns = a.local.columns;
  left_ = workspace_.block(type, a.rows.size, capacity);
  right_ = workspace_.block(type, a.columns.size, capacity);
  own_rows_ = workspace_.block(Type::index, rows);
  own_columns_ = workspace_.block(Type::index, columns);
  own_left_ = workspace_.block(type, rows, capacity);
  own_right_ = workspace_.block(type, columns, capacity);
  result_ = workspace_.block(type, std::max(a.rows.size, a.columns.size));
  row_sums_ = workspace_.block(type, rows, row_sum_count(columns));
  column_sums_ = workspace_.block(type, columns, column_sum_count(rows));
  dots_ = workspace_.block(type, capacity);
  upload_own_indices(mesh.queue(), a.rows, own_rows_);
  upload_own_indices(mesh.queue(), a.columns, own_columns_);
}

Block TrailingMatrix::next_left(Index first, Index ahead) const {
  return rows_from(left_.column_range(count_ + ahead, 1), first);
}

Block TrailingMatrix::next_right(Index first, Index ahead) const {
  return rows_from(right_.column_range(count_ + ahead, 1), first);
}

void TrailingMatrix::advance(Index columns, Index row, Index column) {
  count_ += columns;
  if (count_ < capacity) return;
  update(row, column);
  count_ = 0;
}

Term TrailingMatrix::term(Corner corner) const {
  const Share share = Share::of(count_, mesh_.all().rank(), mesh_.all().size());
  const auto part = [&](Block factor, Index first) {
    return exposed(mesh_, rows_from(factor.column_range(share.first, share.count), first));
  };
  Term result{exposed(mesh_, a_.from(corner.row, corner.column)), corner.action,
              part(left_, corner.row), part(right_, corner.column)};
  if (corner.action == Action::adjoint) std::swap(result.outer, result.inner);
  return result;
}

Block TrailingMatrix::first_column(Corner corner) {
  const Term own = term(corner);
  const Block x = result_.shaped(own.outer.rows, 1);
  run(mesh_, a_.type(), TakeColumn{own, exposed(mesh_, x)});
  mesh_.queue().count(a_.type(), static_cast<double>(own.outer.size()));
  mesh_.all().sum(mesh_.queue(), x);
  return x;
}

Block TrailingMatrix::multiply(Corner corner, Block v) {
  const Term own = term(corner);
  const Block y = result_.shaped(own.outer.rows, 1);
  run(mesh_, a_.type(),
      Multiply{own, exposed(mesh_, v), exposed(mesh_, y), exposed(mesh_, row_sums_),
               exposed(mesh_, column_sums_), exposed(mesh_, dots_), backward_});
  backward_ = !backward_;
  const Offset multiply_adds = own.a.local.size() + own.outer.size() + own.inner.size();
  mesh_.queue().count(a_.type(), static_cast<double>(multiply_adds));
  mesh_.all().sum(mesh_.queue(), y);
  return y;
}

void TrailingMatrix::update(Index row, Index column) {
  const Matrix rest = a_.from(row, column);
  if (rest.local.empty()) return;
  Queue& queue = mesh_.queue();
  const auto gather = [&](Block factor, Block indices, Index count, Block room) {
    const Block own = room.row_range(0, count);
    queue.move(count, capacity, factor, {.rows = rows_from(indices, indices.rows - count)}, own,
               {});
    return own;
  };
  const Index columns = rest.local.columns;
  const Block left = gather(left_, own_rows_, rest.local.rows, own_left_);
  const Block right = gather(right_, own_columns_, columns, own_right_);

  const Index strip =
      hermitian_ ? (a_.local.columns / most_strips / strip_grain + 1) * strip_grain : columns;
  for (Index first = 0; first < columns; first += strip) {
    const Index width = std::min(strip, columns - first);
    const Index top = hermitian_ ? rest.rows.local(rest.columns.global(first)) : 0;
    queue.gemm(as_is, adjoint, -1, rows_from(left, top), right.row_range(first, width), 1,
               rows_from(rest.local.column_range(first, width), top));
  }
}

}  // namespace corbel::cyclic::spectral
