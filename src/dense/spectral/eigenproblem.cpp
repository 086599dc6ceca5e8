#include "dense/spectral/eigenproblem.hpp"

#include "dense/algorithms.hpp"
#include "dense/spectral/divide_and_conquer.hpp"
#include "dense/spectral/reduction.hpp"
#include "dense/spectral/working_copy.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// `to` gets a triangle of `from` as its lower one, and zeros above.
void copy_as_lower(Mesh& mesh, Triangle triangle, const Matrix& from, const Matrix& to) {
  mesh.queue().clear(to.local);
  redistribute(mesh, from, to, triangle == Triangle::lower ? as_is : adjoint, Diagonals::lower());
}

void make_diagonal_real(Queue& queue, const Matrix& a) {
  if (!is_complex_type(a.type())) return;
  queue.add(0.5, Source(a.local, /*transposes=*/false, /*conjugates=*/true), 0.5, a,
            Diagonals::main());
}

/// Solves the problem in the lower triangle of a working matrix, which it destroys.
std::vector<double> solve_in_place(Mesh& mesh, const Matrix& a, const Matrix& vectors) {
  Workspace workspace(mesh);
  const Reflectors q{a, workspace.block(a.type(), a.rows.size), 1};

  make_diagonal_real(mesh.queue(), a);
  const int exponent = normalize(mesh, a, Diagonals::lower());
  std::vector<double> values =
      divide_and_conquer(mesh, a.type(), tridiagonalize(mesh, q), {}, vectors);
  restore_scale(values, exponent, a.type());
  q.apply(mesh, vectors);
  return values;
}

/// C = L⁻¹ A L⁻ᴴ or Lᴴ A L, in the lower triangle at least.
void make_standard(Mesh& mesh, dense::Pencil pencil, Triangle triangle, const Matrix& a,
                   const Matrix& l, const Matrix& c) {
  copy_as_lower(mesh, triangle, a, c);
  redistribute(mesh, a, c, triangle == Triangle::lower ? adjoint : as_is,
               Diagonals::strictly_upper());
  make_diagonal_real(mesh.queue(), c);
  if (pencil == dense::Pencil::ax_bx) {
    trsm(mesh, Side::left, Triangle::lower, as_is, Diagonal::stored, l, c);
    trsm(mesh, Side::right, Triangle::lower, adjoint, Diagonal::stored, l, c);
    return;
  }
  Workspace workspace(mesh);
  const Matrix product = workspace.matrix(c.type(), c.rows, c.columns);
  gemm(mesh, as_is, as_is, 1, c, l, 0, product);
  gemm(mesh, adjoint, as_is, 1, l, product, 0, c, Triangle::lower);
}

}  // namespace

std::vector<double> syevd(Mesh& mesh, Triangle triangle, const Matrix& a, const Matrix& vectors) {
  if (a.empty()) return {};
  Workspace workspace(mesh);
  const Matrix copy = working_matrix(mesh, workspace, a.type(), a.rows.size, a.rows.size);
  copy_as_lower(mesh, triangle, a, copy);
  return solve_in_place(mesh, copy, vectors);
}

std::vector<double> sygvd(Mesh& mesh, dense::Pencil pencil, Triangle triangle, const Matrix& a,
                          const Matrix& factor, const Matrix& vectors) {
  if (a.empty()) return {};
  Workspace workspace(mesh);
  const Matrix c = working_matrix(mesh, workspace, a.type(), a.rows.size, a.rows.size);
  const Matrix l = workspace.matrix(a.type(), c.rows, c.columns);
  copy_as_lower(mesh, triangle, factor, l);
  make_standard(mesh, pencil, triangle, a, l, c);

  std::vector<double> values = solve_in_place(mesh, c, vectors);
  if (vectors.empty()) return values;
  if (pencil == dense::Pencil::bax) {
    redistribute(mesh, vectors, c);
    gemm(mesh, as_is, as_is, 1, l, c, 0, vectors);
  } else {
    trsm(mesh, Side::left, Triangle::lower, adjoint, Diagonal::stored, l, vectors);
  }
  return values;
}

}  // namespace corbel::cyclic::spectral
