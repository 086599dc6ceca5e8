// What remains of a top front after its elimination, and the sweeps through it.
#pragma once

#include "numeric/distributed/elimination.hpp"

namespace corbel::distributed {

/// Each rank has all lines of the front's vectors in host memory. On the way up they hold partial
/// sums, which add up over the ranks; on the way down all ranks have the solution. So vectors pass
/// between a front and its children without a message.
class FrontFactors {
 public:
  /// Collective. The pieces are parts of the front's own until they are moved.
  FrontFactors(cyclic::Mesh& mesh, const Front& front, Elimination elimination, Site host);

  [[nodiscard]] const Elimination& elimination() const { return elimination_; }
  [[nodiscard]] Index order() const { return order_; }
  /// All but the triangles on the diagonal, which are always on the host.
  [[nodiscard]] std::vector<Piece*> pieces();

  /// Takes the right-hand side in the front's order, and leaves that of the Schur complement after
  /// the eliminated lines. Collective.
  void forward(Block x, Operation operation) const;
  /// Takes what `forward` left in the eliminated lines and the solution after them, and leaves the
  /// solution in the front's order. Collective.
  void backward(Block x, Operation operation) const;

 private:
  /// Consecutive pivots.
  struct Strip {
    Index first = 0;
    Index width = 0;
    int owner = 0;  ///< the one member that has the corner
    Piece corner;
    std::vector<Piece> below;   ///< L
    std::vector<Piece> beside;  ///< U
  };
  struct Scratch;

  /// Sums the strip's lines over the ranks, divides them by the corner, and gives them to all.
  void resolve(const Strip& strip, Triangle triangle, Operation operation, Block x) const;
  /// x(rows) -= P x(columns) for a piece P, or x(columns) -= Pᵀ x(rows).
  void subtract(const Piece& piece, bool transpose, Block x, Scratch& scratch) const;
  void divide_by_pivots(Block x) const;

  comm::Group group_;
  Site host_;
  Elimination elimination_;
  Index order_;
  std::vector<Strip> strips_;
};

}  // namespace corbel::distributed
