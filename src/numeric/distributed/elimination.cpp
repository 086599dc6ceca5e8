#include "numeric/distributed/elimination.hpp"

#include <numeric>

#include "dense/algorithms.hpp"
#include "dense/partial.hpp"

namespace corbel::distributed {
namespace {

using cyclic::Diagonals;
using cyclic::Mesh;
using cyclic::Number;

/// Up to this threshold, a root always has a pivot that passes.
constexpr double attainable_threshold = 1.0 / 3;
/// As on one device, LU tests rows as well as columns from this threshold on.
constexpr double rook_threshold = 0.5;

void multiply(Determinant& determinant, Number factor) {
  const double size = std::abs(factor);
  merge(determinant, {factor / size, std::log(size)});
}

void record_pivot(Elimination& result, Number pivot) {
  result.summary.smallest_pivot = std::min(result.summary.smallest_pivot, std::abs(pivot));
  multiply(result.determinant, pivot);
}

bool is_odd(std::vector<Index> permutation) {
  bool odd = false;
  for (Index i = 0; i < std::ssize(permutation); ++i) {
    for (; permutation[i] != i; odd = !odd) std::swap(permutation[i], permutation[permutation[i]]);
  }
  return odd;
}

/// The largest entry of each column of L, on every rank.
std::vector<double> column_maxima(Mesh& mesh, const Matrix& l) {
  std::vector<double> maxima(l.columns.size);
  if (!l.local.empty()) {
    cyclic::Workspace workspace(mesh);
    const Block found = workspace.block(Type::real_double, l.local.columns);
    mesh.queue().column_maxima(l, Diagonals::lower(), found);
    const std::vector<double> local = cyclic::download<double>(mesh.queue(), found);
    for (Index j = 0; j < found.rows; ++j) maxima[l.columns.global(j)] = local[j];
  }
  mesh.all().group().all_reduce(maxima.data(), maxima.size(),
                                [](double x, double y) { return std::max(x, y); });
  return maxima;
}

void eliminate_by_cholesky(Mesh& mesh, const Front& front, double negligible, Elimination& result) {
  const Matrix& columns = front.columns.matrix;
  const Index info = potrf(mesh, Triangle::lower, columns, front.summed);
  const std::vector<Number> roots = diagonal_of(mesh, columns.row_range(0, front.summed));
  Index& k = result.eliminated;
  for (const Index end = info > 0 ? info - 1 : front.summed;
       k < end && std::norm(roots[k]) > negligible; ++k) {
    record_pivot(result, std::norm(roots[k]));
  }
  if (k < front.summed) {
    result.summary.failed_position = k;
    return;
  }
  const double largest = largest_entry(mesh, columns, Diagonals::lower());
  result.summary.growth = largest * largest;
}

/// Returns the pair's largest entry. All is relative to the entry off the diagonal, so that nothing
/// overflows needlessly.
double record_pair(Elimination& result, Index k, bool has_inertia) {
  const double unit = std::abs(result.subdiagonal[k]);
  const Number a = result.diagonal[k] / unit;
  const Number c = result.diagonal[k + 1] / unit;
  const Number determinant = a * c - result.subdiagonal[k] / unit * (result.above(k) / unit);
  const double spread = std::max({std::abs(a), std::abs(c), 1.0});
  FactorSummary& summary = result.summary;
  summary.smallest_pivot = std::min(summary.smallest_pivot, std::abs(determinant) / spread * unit);
  if (has_inertia) summary.negative += determinant.real() < 0 ? 1 : a.real() < 0 ? 2 : 0;
  multiply(result.determinant, determinant * unit);
  multiply(result.determinant, unit);
  return spread * unit;
}

void eliminate_by_ldl(Mesh& mesh, const Front& front, cyclic::PivotRule rule, Elimination& result) {
  const Matrix& columns = front.columns.matrix;
  cyclic::PartialLdl ldl =
      partial_ldl(mesh, result.is_hermitian() ? cyclic::adjoint : cyclic::transposed, columns,
                  front.summed, rule);
  result.eliminated = ldl.eliminated;
  result.rows = result.columns = std::move(ldl.order);
  result.diagonal = std::move(ldl.diagonal);
  result.subdiagonal = std::move(ldl.subdiagonal);

  const bool has_inertia = result.is_hermitian() || !is_complex_type(front.type);
  const std::vector<double> maxima = column_maxima(mesh, columns.column_range(0, ldl.eliminated));
  for (Index k = 0; k < result.eliminated; ++k) {
    double size = std::abs(result.diagonal[k]);
    double multiplier = maxima[k];
    if (result.starts_pair(k)) {
      size = record_pair(result, k, has_inertia);
      multiplier = std::max(multiplier, maxima[++k]);
    } else {
      record_pivot(result, result.diagonal[k]);
      if (has_inertia && result.diagonal[k].real() < 0) ++result.summary.negative;
    }
    result.summary.growth = std::max(result.summary.growth, multiplier * multiplier * size);
  }
}

void eliminate_by_lu(Mesh& mesh, const Front& front, cyclic::PivotRule rule, Elimination& result) {
  const Matrix& columns = front.columns.matrix;
  cyclic::PartialLu lu = partial_lu(mesh, columns, front.summed, rule, front.rows.matrix);
  const Index count = result.eliminated = lu.eliminated;
  result.rows = std::move(lu.rows);
  result.columns = std::move(lu.columns);
  if (is_odd(result.rows) != is_odd(result.columns)) result.determinant.phase = -1;
  for (const Number pivot : diagonal_of(mesh, columns.part(0, 0, count, count)))
    record_pivot(result, pivot);

  const double in_l =
      largest_entry(mesh, columns.column_range(0, count), Diagonals::strictly_lower());
  const double in_corner = largest_entry(mesh, columns.row_range(0, count), Diagonals::upper());
  const double beside = largest_entry(mesh, front.rows.matrix.row_range(0, count));
  result.summary.growth = std::max(in_l, 1.0) * std::max(in_corner, beside);
}

}  // namespace

Elimination eliminate(Mesh& mesh, Front& front, const FactorRequest& request, bool root) {
  Elimination result;
  result.method = request.method;
  if (front.summed == 0) return result;
  const cyclic::PivotRule rule{std::min(request.pivot_threshold, attainable_threshold),
                               request.negligible, request.pivot_threshold >= rook_threshold};
  if (request.method == Method::cholesky) {
    result.rows.resize(front.summed);
    std::iota(result.rows.begin(), result.rows.end(), 0);
    result.columns = result.rows;
    eliminate_by_cholesky(mesh, front, request.negligible, result);
    if (result.summary.failed_position != none) return result;
  } else if (request.method == Method::lu) {
    eliminate_by_lu(mesh, front, rule, result);
  } else {
    eliminate_by_ldl(mesh, front, rule, result);
  }

  const Index count = result.eliminated;
  if (!root) {
    result.summary.delayed = std::count_if(result.columns.begin() + count, result.columns.end(),
                                           [&](Index line) { return line >= front.inherited; });
    mesh.pool().release_idle();
    update_rest(mesh, front, result);
  } else if (count < front.summed) {
    // What a root has left is negligible, unless it is NaN or Inf.
    const double left = largest_entry(mesh, front.columns.matrix.from(count, count),
                                      front.symmetric ? Diagonals::lower() : Diagonals::all());
    result.summary.growth = std::max(result.summary.growth, left);
    if (std::isfinite(left)) result.summary.null = front.summed - count;
  }
  mesh.pool().release_idle();
  return result;
}

}  // namespace corbel::distributed
