// The Householder QR of a tall panel by matrix products alone, which all its owners share.
#pragma once

#include "dense/mesh.hpp"

namespace corbel::cyclic {

/// Does what `on_gathered` with Queue::geqrf would, on the panel queue. Returns false, with the
/// panel as it was, if that is the better way or the panel is too ill conditioned for this one.
/// The ranks that own its columns answer alike, and their hosts wait for the queue once.
[[nodiscard]] bool factor_by_products(Mesh& mesh, const Matrix& panel, Block tau);

}  // namespace corbel::cyclic
