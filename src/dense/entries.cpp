// Reading and scaling the entries of a distributed matrix.
#include <cmath>

#include "dense/algorithms.hpp"

namespace corbel::cyclic {

double largest_entry(Mesh& mesh, const Matrix& a, Diagonals where) {
  double largest = 0;
  if (!a.local.empty()) {
    Workspace workspace(mesh);
    const Block maxima = workspace.block(Type::real_double, a.local.columns);
    mesh.queue().column_maxima(a, where, maxima);
    for (const double x : download<double>(mesh.queue(), maxima)) largest = std::max(largest, x);
  }
  mesh.all().group().all_reduce(&largest, 1, [](double x, double y) { return std::max(x, y); });
  return largest;
}

std::vector<Number> diagonal_of(Mesh& mesh, const Matrix& a) {
  const Index n = std::min(a.rows.size, a.columns.size);
  Workspace workspace(mesh);
  const Block mine = workspace.block(a.type(), 1, n);
  mesh.queue().clear(mine);
  for (Index first = 0, end = 0; first < n; first = end) {
    end = std::min(a.rows.run_end(first), a.columns.run_end(first));
    const Block piece = a.part(first, first, end - first, end - first).local;
    if (!piece.empty()) mesh.queue().copy(piece.diagonal(), mine.column_range(first, end - first));
  }
  std::vector<Number> diagonal = download_numbers(mesh.queue(), mine);
  for (const Axis& axis : {a.rows, a.columns}) mesh.team(axis).group().sum(diagonal.data(), n);
  return diagonal;
}

Index first_zero_pivot(Mesh& mesh, const Matrix& a) {
  const std::vector<Number> diagonal = diagonal_of(mesh, a);
  const auto zero = std::find(diagonal.begin(), diagonal.end(), 0.0);
  return zero == diagonal.end() ? 0 : static_cast<Index>(zero - diagonal.begin()) + 1;
}

void rescale(Mesh& mesh, double from, double to, const Matrix& a, Diagonals where) {
  // Powers of two that every scalar type holds are taken off first.
  constexpr int stride = 100;
  const auto multiply = [&](double factor) { mesh.queue().add(factor, a.local, 0, a, where); };
  int from_exponent = 0;
  int to_exponent = 0;
  const double fraction = std::frexp(to, &to_exponent) / std::frexp(from, &from_exponent);
  int exponent = to_exponent - from_exponent;
  while (std::abs(exponent) > stride) {
    const int part = exponent > 0 ? stride : -stride;
    multiply(std::ldexp(1.0, part));
    exponent -= part;
  }
  multiply(std::ldexp(fraction, exponent));
}

}  // namespace corbel::cyclic
