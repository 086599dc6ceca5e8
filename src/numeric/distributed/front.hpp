// A top front while its ranks assemble and eliminate it.
#pragma once

#include "numeric/distributed/piece.hpp"

namespace corbel::distributed {

/// Its lines are those that its children delayed, then its own pivots, and then its update rows.
/// The first two kinds are fully summed. Pieces get their memory when they are first added to.
struct Front {
  Front(const Site& where, Type scalar, const distribution::FrontGrid& on, int rank,
        bool is_symmetric, Index delayed, Index pivots, Index updates)
      : site(where),
        type(scalar),
        grid(on),
        symmetric(is_symmetric),
        inherited(delayed),
        summed(delayed + pivots),
        order(summed + updates),
        layout(Layout::on(grid, rank, -delayed, order)),
        columns(where, type, layout, {0, 0, order, summed}),
        rows(where, type, layout, {0, summed, summed, symmetric ? 0 : updates}) {
    for (Rectangle strip : cut_update_block(0, updates, symmetric, grid.update_strip_width())) {
      strip.row += summed;
      strip.column += summed;
      rest.emplace_back(where, type, layout, strip);
    }
  }

  [[nodiscard]] std::vector<Piece*> pieces() {
    std::vector<Piece*> all{&columns, &rows};
    for (Piece& piece : rest) all.push_back(&piece);
    return all;
  }

  Site site;
  Type type;
  distribution::FrontGrid grid;
  bool symmetric;
  Index inherited;
  Index summed;
  Index order;
  Layout layout;
  Piece columns;  ///< the fully summed ones
  Piece rows;     ///< the fully summed ones beside those; empty if symmetric
  std::vector<Piece> rest;
};

}  // namespace corbel::distributed
