// The update of a distributed matrix by two panels, which needs no communication.
#pragma once

#include "dense/mesh.hpp"

namespace corbel::cyclic {

/// alpha P op(Q), where P holds a row for each local row of C, and Q one for each local column.
struct Product {
  Number alpha;
  Block p;
  Block q;
  Operation operation = transposed;
  /// P and Q are shares of one panel, and the product is Hermitian.
  bool hermitian = false;
};

/// C += the product, in a triangle or `both`, within the part of C that is given by its first
/// entry, which is on the diagonal, and its size.
void update(Mesh& mesh, Queue& queue, const Product& product, const Matrix& c, Triangle triangle,
            Index first, Index rows, Index columns);

}  // namespace corbel::cyclic
