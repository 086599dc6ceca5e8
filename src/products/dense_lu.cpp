// Recursive LU (Toledo): all but O(n²) of the work is in matrix products.
#include "products/dense_lu.hpp"

#include <numeric>

namespace corbel::products {
namespace {

/// Tensor cores truncate their sums, so the error of one product grows with its depth. This is deep
/// enough for their full speed, and bounds the workspace.
constexpr Index deepest_product = 2048;
/// Up to here, a sweep for each vector is quicker than matrix products.
constexpr Offset most_swept_columns = 4;

/// About half of `size`, in whole units.
Index first_half(Offset size, Index unit) {
  return static_cast<Index>(std::min<Offset>(round_up(size / 2, unit), deepest_product));
}

}  // namespace

DenseLu::DenseLu(Engine& engine, const MatmulInput& a, std::span<const double> row_scales,
                 std::span<const double> column_scales, Element type)
    : engine_(engine),
      factors_(engine.backend()),
      vectors_(engine.backend()),
      order_(a.rows),
      arithmetic_(type == Element::f32 && engine.backend().card().capability != 0
                      ? Arithmetic::split_f16
                      : Arithmetic::plain) {
  Backend& backend = engine.backend();
  const Offset n = a.rows;
  // An odd number of panels, so that the entries of a column do not compete for the same cache
  // sets.
  const Offset stride = (pieces(n, panel_width) | 1) * panel_width;
  lu_.factors = {factors_.reserve(n * stride * bytes_of(type)), type, n, n, stride, 1};
  auto* scales = vectors_.reserve<double>(2 * n);
  backend.copy_bytes(scales, row_scales.data(), n * sizeof(double));
  backend.copy_bytes(scales + n, column_scales.data(), n * sizeof(double));
  backend.rescale({a, lu_.factors, scales, scales + n});

  std::iota(order_.begin(), order_.end(), 0);
  lu_.order = vectors_.assign(order_.data(), n);
  factor(0, static_cast<Index>(n));
  backend.copy_bytes(order_.data(), std::exchange(lu_.order, nullptr), n * sizeof(Index));
  // Right-hand sides and solutions may have any size.
  arithmetic_ = Arithmetic::plain;
}

void DenseLu::factor(Index begin, Index end) {
  if (end - begin <= panel_width) return engine_.backend().factor_panel(lu_, begin);
  const Index width = first_half(end - begin, panel_width);
  const Index middle = begin + width;
  const Offset below = lu_.factors.rows - middle;
  factor(begin, middle);
  const MatmulOutput upper = block_of(lu_.factors, begin, middle, width, end - middle);
  solve_triangle(begin, false, upper);
  subtract_product(block_of(lu_.factors, middle, begin, below, width), upper,
                   block_of(lu_.factors, middle, middle, below, end - middle));
  factor(middle, end);
}

void DenseLu::solve_triangle(Index first, bool upper, const MatmulOutput& x) {
  const auto size = static_cast<Index>(x.rows);
  if (size <= widest_triangle) {
    return engine_.backend().solve_triangle(block_of(lu_.factors, first, first, size, size), upper,
                                            x);
  }
  // L is solved from the top down, and U from the bottom up.
  const Index early_rows = first_half(size, widest_triangle);
  const Index late_rows = size - early_rows;
  const Index early = upper ? late_rows : 0;
  const Index late = upper ? 0 : early_rows;
  const MatmulOutput solved = block_of(x, early, 0, early_rows, x.columns);
  const MatmulOutput rest = block_of(x, late, 0, late_rows, x.columns);
  solve_triangle(first + early, upper, solved);
  subtract_product(block_of(lu_.factors, first + late, first + early, late_rows, early_rows),
                   solved, rest);
  solve_triangle(first + late, upper, rest);
}

void DenseLu::subtract_product(const MatmulInput& a, const MatmulInput& b, const MatmulOutput& c) {
  engine_.multiply({.left = a,
                    .right = b.transposed(),
                    .d = c,
                    .c = c,
                    .alpha = -1,
                    .beta = 1,
                    .arithmetic = arithmetic_});
}

void DenseLu::solve(DenseView<double> x) {
  Backend& backend = engine_.backend();
  const Offset n = x.rows;
  const bool swept = x.columns <= most_swept_columns;
  const Offset bytes = n * x.columns * bytes_of(lu_.factors.type);
  const MatmulOutput there{vectors_.reserve(bytes), lu_.factors.type, n, x.columns,
                           swept ? 1 : x.columns,   swept ? n : 1};
  Array<double> here(pieces(bytes, sizeof(double)));
  for (Offset j = 0; j < x.columns; ++j) {
    for (Offset i = 0; i < n; ++i) {
      store_element(here.data(), there.type, place_of(there, 0, i, j), x.data[j * n + order_[i]]);
    }
  }
  backend.copy_bytes(there.data, here.data(), bytes);
  if (swept) {
    for (Offset j = 0; j < x.columns; ++j) backend.sweep(lu_, address_of(there, 0, 0, j));
  } else {
    solve_triangle(0, false, there);
    solve_triangle(0, true, there);
  }
  backend.copy_bytes(here.data(), there.data, bytes);
  for (Offset j = 0; j < x.columns; ++j) {
    for (Offset i = 0; i < n; ++i) {
      x.data[j * n + i] = load_element<double>(here.data(), there.type, place_of(there, 0, i, j));
    }
  }
}

}  // namespace corbel::products
