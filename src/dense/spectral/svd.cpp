#include "dense/spectral/svd.hpp"

#include <algorithm>

#include "dense/algorithms.hpp"
#include "dense/spectral/divide_and_conquer.hpp"
#include "dense/spectral/reduction.hpp"
#include "dense/spectral/working_copy.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// From this many rows for each column on, A = Q R comes first. That trades products with vectors
/// for products of matrices, and keeps long vectors from being whole on every rank.
constexpr double tall_ratio = 1.5;

/// Makes U the identity, and returns its leading square of order n. U may be empty.
Matrix leading_square(Queue& queue, const Matrix& u, Index n) {
  if (u.empty()) return {};
  queue.fill(0, u);
  queue.fill(1, u, Diagonals::main());
  return u.part(0, 0, n, n);
}

// In the next two, A is a normalized working matrix that is not wide. It is destroyed.

std::vector<double> decompose(Mesh& mesh, const Matrix& a, const Matrix& u, const Matrix& v) {
  const Type type = a.type();
  const Index n = a.columns.size;
  Workspace workspace(mesh);
  const Reflectors q{a, workspace.block(type, n), 0};
  const Reflectors p{v.empty() ? Matrix{} : working_matrix(mesh, workspace, type, n, n),
                     workspace.block(type, n), 1};

  const Band band = bidiagonalize(mesh, q, p);
  std::vector<double> values =
      divide_and_conquer(mesh, type, band, leading_square(mesh.queue(), u, n), v);
  q.apply(mesh, u);
  p.apply(mesh, v);
  return values;
}

std::vector<double> decompose_tall(Mesh& mesh, const Matrix& a, const Matrix& u, const Matrix& v) {
  const Index n = a.columns.size;
  Workspace workspace(mesh);
  const Reflectors q{a, workspace.block(a.type(), n), 0};
  const Matrix r = working_matrix(mesh, workspace, a.type(), n, n);

  geqrf(mesh, a, q.tau);
  mesh.queue().clear(r.local);
  redistribute(mesh, a.row_range(0, n), r, as_is, Diagonals::upper());
  std::vector<double> values = decompose(mesh, r, leading_square(mesh.queue(), u, n), v);
  q.apply(mesh, u);
  return values;
}

}  // namespace

std::vector<double> gesvd(Mesh& mesh, const Matrix& a, const Matrix& u, const Matrix& v_adjoint) {
  if (a.empty()) {
    leading_square(mesh.queue(), u, 0);
    leading_square(mesh.queue(), v_adjoint, 0);
    return {};
  }
  // A wide matrix is decomposed as Aᴴ = V Σ Uᴴ.
  const bool wide = a.rows.size < a.columns.size;
  const Index m = std::max(a.rows.size, a.columns.size);
  const Index n = std::min(a.rows.size, a.columns.size);
  Workspace workspace(mesh);
  const Matrix copy = working_matrix(mesh, workspace, a.type(), m, n);
  const Matrix v = v_adjoint.empty() ? Matrix{}
                                     : working_matrix(mesh, workspace, a.type(),
                                                      v_adjoint.columns.size, v_adjoint.rows.size);

  redistribute(mesh, a, copy, wide ? adjoint : as_is);
  const int exponent = normalize(mesh, copy, Diagonals::all());
  const auto method = m >= tall_ratio * n ? decompose_tall : decompose;
  std::vector<double> values = method(mesh, copy, wide ? v : u, wide ? u : v);
  restore_scale(values, exponent, a.type());
  if (!v.empty()) redistribute(mesh, v, v_adjoint, adjoint);
  return values;
}

}  // namespace corbel::cyclic::spectral
