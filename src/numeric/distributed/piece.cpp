#include "numeric/distributed/piece.hpp"

namespace corbel::distributed {

Layout Layout::on(const distribution::FrontGrid& grid, int rank, Index origin, Index order) {
  const Index offset = (origin % grid.block + grid.block) % grid.block;
  const Index blocks = (origin - offset) / grid.block;
  const int member = grid.contains(rank) ? rank - grid.first_rank : 0;
  const auto axis = [&](int source, int places, int step) {
    const int first = ((source + blocks) % places + places) % places;
    return Axis{order, grid.block, offset, first, places, member / step % places, step};
  };
  return {axis(grid.source_row, grid.rows, grid.columns),
          axis(grid.source_column, grid.columns, 1)};
}

Piece::Piece(Site where, Type type, const Layout& layout, Rectangle shape)
    : row(shape.row), column(shape.column), site(std::move(where)) {
  const Axis rows = layout.rows.part(row, shape.rows);
  const Axis columns = layout.columns.part(column, shape.columns);
  matrix = {{nullptr, type, rows.local_size(), columns.local_size()}, rows, columns};
}

void Piece::allocate() {
  Block& local = matrix.local;
  memory = site.allocate(bytes());
  local = {memory.get(), local.type, local.rows, local.columns};
}

void Piece::require_zeros() {
  if (memory || matrix.local.empty()) return;
  allocate();
  site.queue().clear(matrix.local);
}

void Piece::move_to(const Site& target) {
  Piece copy = *this;
  copy.site = target;
  copy.allocate();
  if (site.is_host() == target.is_host()) {
    site.queue().copy(matrix.local, copy.matrix.local);
  } else if (site.is_host()) {
    target.queue().upload(matrix.local, copy.matrix.local);
  } else {
    site.queue().download(matrix.local, copy.matrix.local);
  }
  *this = std::move(copy);
}

Piece Piece::part(Rectangle shape) const {
  Piece view = *this;
  view.row = shape.row;
  view.column = shape.column;
  view.matrix = matrix.part(shape.row - row, shape.column - column, shape.rows, shape.columns);
  return view;
}

std::vector<Rectangle> cut_update_block(Index delayed, Index updates, bool symmetric, Index width) {
  const Index order = delayed + updates;
  std::vector<Rectangle> strips;
  const auto cut = [&](Index first, Index end, Index top, Index bottom) {
    for (Index j = first; j < end; j += width) {
      const Index row = symmetric ? j : top;
      strips.push_back({row, j, bottom - row, std::min(width, end - j)});
    }
  };
  cut(0, delayed, 0, order);
  if (!symmetric && delayed > 0) cut(delayed, order, 0, delayed);
  cut(delayed, order, delayed, order);
  return strips;
}

}  // namespace corbel::distributed
