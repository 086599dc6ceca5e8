#include "dense/spectral/working_copy.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "dense/algorithms.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// A rank with one block more than another should hardly notice.
constexpr Index least_blocks_per_rank = 12;

[[noreturn]] void refuse_overflow() {
  throw AccuracyError(
      "an eigenvalue or singular value is too large for the scalar type; scale A down");
}

}  // namespace

Matrix working_matrix(Mesh& mesh, Workspace& workspace, Type type, Index rows, Index columns) {
  const Index order = std::min(rows, columns);
  const int ranks = std::max(mesh.row_axis(0, 1).ranks, mesh.column_axis(0, 1).ranks);
  const unsigned widest =
      std::clamp(order / (ranks * least_blocks_per_rank), 1, mesh.backend().tuning(order).panel);
  const auto block = static_cast<Index>(std::bit_floor(widest));
  return workspace.matrix(type, mesh.row_axis(rows, block), mesh.column_axis(columns, block));
}

int normalize(Mesh& mesh, const Matrix& a, Diagonals where) {
  const double largest = largest_entry(mesh, a, where);
  if (!std::isfinite(largest)) refuse_overflow();
  if (largest == 0) return 0;
  const int exponent = std::ilogb(largest);
  rescale(mesh, std::ldexp(1.0, exponent), 1, a, where);
  return exponent;
}

void restore_scale(std::vector<double>& values, int exponent, Type type) {
  const double limit = real_type(type) == Type::real_single ? FLT_MAX : DBL_MAX;
  for (double& value : values) {
    value = std::ldexp(value, exponent);
    if (!(std::abs(value) <= limit)) refuse_overflow();
  }
}

}  // namespace corbel::cyclic::spectral
