// Fronts, update blocks and factors are lists of rectangles, each with memory of its own. So they
// can be triangular, be freed bit by bit, and lie partly on a GPU and partly on the host.
#pragma once

#include <vector>

#include "numeric/distributed/site.hpp"
#include "symbolic/distribution/front_grid.hpp"

namespace corbel::distributed {

struct Rectangle {
  Index row = 0;
  Index column = 0;
  Index rows = 0;
  Index columns = 0;
};

/// How a square matrix is dealt over a grid.
struct Layout {
  Axis rows;
  Axis columns;

  /// Of `order` lines, as `rank` sees them. The first is dealt like line `origin` of the grid's
  /// front. That may be negative, so delayed lines go before the others without moving them.
  static Layout on(const distribution::FrontGrid& grid, int rank, Index origin, Index order);
};

/// This rank's entries of a rectangle that starts at (`row`, `column`) in a larger matrix.
struct Piece {
  Index row = 0;
  Index column = 0;
  Matrix matrix;
  Site site;
  std::shared_ptr<void> memory;

  Piece() = default;
  /// Has no memory yet.
  Piece(Site where, Type type, const Layout& layout, Rectangle shape);

  /// Takes memory that is not initialized.
  void allocate();
  /// Takes memory full of zeros, unless it has some.
  void require_zeros();
  /// Copies the entries into new memory.
  void move_to(const Site& target);
  /// Shares the memory. The shape is in the larger matrix.
  [[nodiscard]] Piece part(Rectangle shape) const;
  [[nodiscard]] Offset bytes() const { return matrix.local.bytes(); }
};

/// The Schur complement of a front or a subtree, on its delayed lines and then its update rows.
struct UpdateBlock {
  Index delayed = 0;
  std::vector<Piece> pieces;  ///< as `cut_update_block` gives them
};

/// Strips of `width` columns: the delayed columns, the delayed rows beside them, and the rest. A
/// symmetric block has no entries above a strip's first diagonal entry, and none that count above
/// the diagonal.
std::vector<Rectangle> cut_update_block(Index delayed, Index updates, bool symmetric, Index width);

}  // namespace corbel::distributed
