// Least squares and least norm, by the QR factorization of whichever of A and Aᴴ is tall.
#include "dense/algorithms.hpp"

namespace corbel::cyclic {
namespace {

/// The size that a matrix's largest entry is brought to, so that nothing overflows or vanishes.
double safe_size(Type type, double largest) {
  const double least = visit(type, []<class T>(T) -> double {
    return std::numeric_limits<RealOf<T>>::min() / std::numeric_limits<RealOf<T>>::epsilon();
  });
  return largest == 0 ? 0 : std::clamp(largest, least, 1 / least);
}

/// Solves F X = B by least squares, or Fᴴ X = B for the least norm. F is tall, and is factored.
Index solve(Mesh& mesh, bool least_squares, const Matrix& f, const Matrix& b) {
  const Index n = f.columns.size;
  Workspace workspace(mesh);
  const Block tau = workspace.block(f.type(), n);
  geqrf(mesh, f, tau);
  if (const Index zero = first_zero_pivot(mesh, f); zero != 0) return zero;

  if (least_squares) ormqr(mesh, Side::left, adjoint, f, tau, b);
  trsm(mesh, Side::left, Triangle::upper, least_squares ? as_is : adjoint, Diagonal::stored,
       f.row_range(0, n), b.row_range(0, n));
  if (least_squares) return 0;
  mesh.queue().clear(b.from(n, 0).local);
  ormqr(mesh, Side::left, as_is, f, tau, b);
  return 0;
}

}  // namespace

Index gels(Mesh& mesh, Operation operation, const Matrix& a, const Matrix& b) {
  const double a_size = largest_entry(mesh, a);
  if (a_size == 0 || b.empty()) {
    mesh.queue().clear(b.local);
    return 0;
  }
  const Matrix given = b.row_range(0, a.rows_of(operation).size);
  const double b_size = largest_entry(mesh, given);
  const double a_safe = safe_size(a.type(), a_size);
  const double b_safe = safe_size(a.type(), b_size);
  if (a_safe != a_size) rescale(mesh, a_size, a_safe, a);
  if (b_safe != b_size) rescale(mesh, b_size, b_safe, given);

  Index info = 0;
  if (a.rows.size >= a.columns.size) {
    info = solve(mesh, operation == as_is, a, b);
  } else {
    // The adjoint of the QR factors of Aᴴ is what LAPACK stores as the LQ factors of A. On the
    // transposed grid, each rank keeps its own entries.
    Workspace workspace(mesh);
    const Matrix f = workspace.matrix(a.type(), a.columns, a.rows);
    redistribute(mesh, a, f, adjoint);
    info = solve(mesh, operation != as_is, f, b);
    redistribute(mesh, f, a, adjoint);
  }
  if (info != 0) return info;

  // Below X lies the residual, which has the scale of B alone.
  if (a_safe != a_size) rescale(mesh, a_size, a_safe, b.row_range(0, a.columns_of(operation).size));
  if (b_safe != b_size) rescale(mesh, b_safe, b_size, b);
  return 0;
}

}  // namespace corbel::cyclic
