#include "dense/spectral/divide_and_conquer.hpp"

#include <algorithm>
#include <numeric>

#include "dense/algorithms.hpp"
#include "dense/spectral/device.hpp"
#include "dense/spectral/merge.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// Rows are dealt in blocks so small that every merge is shared by all ranks.
constexpr Index row_block = 8;
/// The sorted vectors leave in this many parts, to save room.
constexpr Index parts_to_deliver = 4;

void merge_below(Node node, Merger& merger, Spectrum& spectrum) {
  if (node.is_leaf()) return;
  merge_below(node.upper(), merger, spectrum);
  merge_below(node.lower(), merger, spectrum);
  merger.merge(node, spectrum);
}

/// to(:, j) = vectors(:, order[j]), in another layout, and perhaps as complex numbers.
void deliver(Mesh& mesh, const Matrix& vectors, std::span<const Index> order, const Matrix& to) {
  if (to.empty()) return;
  const Index n = to.columns.size;
  const Index width = (n + parts_to_deliver - 1) / parts_to_deliver;
  const Index rows = vectors.local.rows;
  Workspace workspace(mesh);
  const Matrix sorted = workspace.matrix(to.type(), vectors.rows, Axis::whole(width));
  const Block column_room = workspace.block(Type::index, n);
  const Block row_room = workspace.block(Type::index, rows);

  // Seen as reals, a complex matrix has its real parts in every other row.
  const Index parts = is_complex_type(to.type()) ? 2 : 1;
  const Block reals{sorted.local.data, vectors.type(), parts * rows, width};
  std::vector<Index> real_rows(rows);
  for (Index i = 0; i < rows; ++i) real_rows[i] = parts * i;

  Queue& queue = mesh.queue();
  const Block columns = upload_indices(queue, order, column_room);
  const Selection places{.rows = upload_indices(queue, real_rows, row_room)};
  if (parts == 2) queue.clear(sorted.local);
  for (Index first = 0; first < n; first += width) {
    const Index count = std::min(width, n - first);
    queue.move(rows, count, vectors.local, {.columns = columns.row_range(first, count)}, reals,
               places);
    redistribute(mesh, sorted.column_range(0, count), to.column_range(first, count));
  }
}

}  // namespace

std::vector<double> divide_and_conquer(Mesh& mesh, Type type, const Band& band, const Matrix& left,
                                       const Matrix& right) {
  const Index n = band.order();
  const Axis rows = mesh.rank_axis(n, row_block);
  Workspace workspace(mesh);
  BandVectors vectors;
  if (!left.empty()) vectors.left = workspace.matrix(real_type(type), rows, Axis::whole(n));
  if (!right.empty()) vectors.right = workspace.matrix(real_type(type), rows, Axis::whole(n));

  const Node root{0, n, band.bidiagonal};
  Spectrum spectrum = solve_leaves(mesh, band, root, vectors);
  if (!root.is_leaf()) {
    Merger merger(mesh, real_type(type), band, vectors);
    merge_below(root, merger, spectrum);
  }

  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index i, Index j) {
    return spectrum.values[band.bidiagonal ? j : i] < spectrum.values[band.bidiagonal ? i : j];
  });
  deliver(mesh, vectors.left, order, left);
  deliver(mesh, vectors.right, order, right);

  std::vector<double> values(n);
  for (Index j = 0; j < n; ++j) values[j] = spectrum.values[order[j]];
  return values;
}

}  // namespace corbel::cyclic::spectral
