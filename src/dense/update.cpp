#include "dense/update.hpp"

namespace corbel::cyclic {
namespace {

/// Whether this rank holds the same indices of both axes.
bool hold_alike(const Axis& a, const Axis& b) {
  if (a.local_size() == a.size && b.local_size() == b.size) return true;
  return a.ranks == b.ranks && a.block == b.block && a.offset == b.offset &&
         a.global(0) == b.global(0);
}

struct Updater {
  Mesh& mesh;
  Queue& queue;
  const Product& product;
  const Matrix& c;
  Triangle triangle;
  Index tile;

  [[nodiscard]] Block p_for(Index row, Block target) const {
    return product.p.row_range(c.rows.local(row), target.rows);
  }

  void multiply(Index row, Index column, Number beta, Block target) const {
    queue.gemm(as_is, product.operation, product.alpha, p_for(row, target),
               product.q.row_range(c.columns.local(column), target.columns), beta, target);
  }

  void rectangle(Index row, Index column, Index rows, Index columns) const {
    multiply(row, column, 1, c.part(row, column, rows, columns).local);
  }

  /// The rectangle beside the leading square of a trapezoid.
  void beside(Index first, Index order, Index rows, Index columns) const {
    if (triangle == Triangle::lower) {
      rectangle(first + order, first, rows - order, order);
    } else {
      rectangle(first, first + order, order, columns - order);
    }
  }

  // Halving keeps most of the work in large products.
  void square(Index first, Index order) const {
    const Matrix part = c.part(first, first, order, order);
    if (part.local.empty()) return;
    if (product.hermitian && hold_alike(part.rows, part.columns)) {
      return queue.herk(triangle, as_is, product.alpha.real(), p_for(first, part.local),
                        part.local);
    }
    if (std::max(part.local.rows, part.local.columns) <= tile) {
      Workspace workspace(mesh, queue);
      const Block full =
          workspace.block(c.type(), tile, tile).shaped(part.local.rows, part.local.columns);
      multiply(first, first, 0, full);
      return queue.add(1, full, 1, part, diagonals_of(triangle));
    }
    Index half = order / 2;
    for (const Axis& axis : {part.rows, part.columns}) {
      if (axis.run_end(half - 1) < order) half = axis.run_end(half - 1);
    }
    square(first, half);
    beside(first, half, order, order);
    square(first + half, order - half);
  }
};

}  // namespace

void update(Mesh& mesh, Queue& queue, const Product& product, const Matrix& c, Triangle triangle,
            Index first, Index rows, Index columns) {
  const Index order = std::min(rows, columns);
  const Index tile =
      std::min(mesh.backend().tuning(order).tile, std::min(c.rows.size, c.columns.size));
  const Updater updater{mesh, queue, product, c, triangle, tile};
  if (triangle == Triangle::both) return updater.rectangle(first, first, rows, columns);
  updater.square(first, order);
  updater.beside(first, order, rows, columns);
}

}  // namespace corbel::cyclic
