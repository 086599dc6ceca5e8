#include "dense/spectral/merge.hpp"

#include <algorithm>
#include <cfloat>

#include "dense/spectral/device.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// Secular vectors take a quarter of the room of a rank's rows, if that leaves products efficient.
constexpr Index rows_per_secular_vector = 4;
constexpr Index least_batch = 16;

}  // namespace

Merger::Merger(Mesh& mesh, Type type, const Band& band, const BandVectors& vectors)
    : mesh_(mesh),
      band_(band),
      vectors_(vectors),
      epsilon_(type == Type::real_single ? FLT_EPSILON : DBL_EPSILON),
      workspace_(mesh),
      roots_(mesh, workspace_, band) {
  const Matrix& wanted = vectors.right.empty() ? vectors.left : vectors.right;
  if (wanted.empty()) return;
  const Index n = band.order();
  const Index rows = wanted.local.rows;
  const Index upper_rows = wanted.rows.local(Node{0, n, band.bidiagonal}.split());
  batch_ = std::max(rows / rows_per_secular_vector, least_batch);
  secular_vectors_ = workspace_.block(type, n, batch_);
  old_columns_ = workspace_.block(type, std::max(upper_rows, rows - upper_rows), n);
  rotations_ = workspace_.block(Type::real_double, sizeof(Rotation) / sizeof(double), n);
  indices_ = workspace_.block(Type::index, n, 2);
}

void Merger::merge(Node node, Spectrum& spectrum) {
  const Deflation deflation = deflate(band_, node, spectrum, epsilon_);
  roots_.solve(deflation.kept, spectrum, node.begin);
  Index column = node.begin + static_cast<Index>(deflation.kept.size());
  for (const Pole& pole : deflation.deflated) {
    spectrum.values[column] = pole.d;
    spectrum.ends[column++] = pole.ends;
  }
  for (Index j = node.begin; j < node.end; ++j) {
    spectrum.values[j] = std::ldexp(spectrum.values[j], deflation.exponent);
  }
  const Index reach = node.reach(band_.order());
  if (reach > node.end) spectrum.ends[node.end] = deflation.null_ends;

  for (const bool left : {true, false}) {
    const Matrix& vectors = left ? vectors_.left : vectors_.right;
    if (vectors.empty()) continue;
    const auto rows = [&](Index from, Index to) { return vectors.row_range(from, to - from); };
    const Index end = left ? node.end : reach;
    rotate(rows(node.begin, end),
           std::span(deflation.rotations).subspan(left ? deflation.null_rotations : 0));
    multiply(rows(node.begin, node.split()).local, node, deflation, &Pole::in_upper, left);
    multiply(rows(node.split(), end).local, node, deflation, &Pole::in_lower, left);
  }
}

void Merger::rotate(const Matrix& rows, std::span<const Rotation> rotations) {
  if (rotations.empty() || rows.local.empty()) return;
  const Block host = as_doubles(rotations);
  mesh_.queue().upload(host, rotations_.shaped(host.rows, 1));
  const Block local = exposed(mesh_, rows.local);
  const auto count = static_cast<Index>(rotations.size());
  run(mesh_, RotateColumns{exposed(mesh_, rotations_).as<Rotation>(), count, local.rows,
                           Reals{local.data, local.stride, local.type == Type::real_single}});
  mesh_.queue().count(local.type, 3.0 * count * local.rows);
}

void Merger::multiply(Block rows, Node node, const Deflation& deflation, bool Pole::*in_half,
                      bool left) {
  if (rows.empty()) return;
  // The poles whose vectors reach these rows, then their columns, then the deflated columns.
  const auto root_count = static_cast<Index>(deflation.kept.size());
  std::vector<Index> indices;
  for (Index i = 0; i < root_count; ++i) {
    if (deflation.kept[i].*in_half) indices.push_back(i);
  }
  const auto depth = static_cast<Index>(indices.size());
  for (Index i = 0; i < depth; ++i) indices.push_back(deflation.kept[indices[i]].column);
  for (const Pole& pole : deflation.deflated) indices.push_back(pole.column);

  Queue& queue = mesh_.queue();
  const Block lists = upload_indices(queue, indices, indices_);
  const Block old = old_columns_.shaped(rows.rows, lists.rows - depth);
  queue.move(old.rows, old.columns, rows, {.columns = lists.row_range(depth, old.columns)}, old,
             {});

  const Index deflated_count = old.columns - depth;
  queue.copy(old.column_range(depth, deflated_count),
             rows.column_range(node.begin + root_count, deflated_count));
  if (depth == 0) return queue.clear(rows.column_range(node.begin, root_count));
  for (Index first = 0; first < root_count; first += batch_) {
    const Block secular = secular_vectors_.shaped(depth, std::min(batch_, root_count - first));
    roots_.form_vectors(left, lists.row_range(0, depth), first, secular);
    queue.gemm(as_is, as_is, 1, old.column_range(0, depth), secular, 0,
               rows.column_range(node.begin + first, secular.columns));
  }
}

}  // namespace corbel::cyclic::spectral
