// Eliminates a run of pivots in place, and tests them afterwards: the fast path of every method.
#include <array>

#include "numeric/cpu/panel.hpp"
#include "numeric/cpu/products.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/tasks.hpp"
#include "numeric/cpu/vectors.hpp"

namespace corbel::cpu {
namespace {

/// The rows of one task, whose part of the run stays in cache through all of its steps.
constexpr Index task_rows = 144;
/// The columns of a triangular solve that are updated by one matrix product.
constexpr Index solve_step = 8;

/// X <- X M⁻ᵀ for a unit lower triangular M.
template <class T>
void solve_from_right(Index rows, Index width, Block<T> m, Block<T> x) {
  for (Index begin = 0; begin < width; begin += solve_step) {
    const Index count = std::min(solve_step, width - begin);
    subtract_product({rows, count, begin}, x, m.at(begin, 0), x.at(0, begin));
    for (Index j = begin + 1; j < begin + count; ++j) {
      subtract_columns(rows, j - begin, x.at(0, begin), &m(j, begin), m.stride, x.column(j));
    }
  }
}

/// Works on copies of the run's columns (L D) and, for LU, of its rows ((D U)ᵀ).
template <class T>
class Run {
 public:
  Run(Panel<T>& panel, Index width)
      : panel_(panel),
        front_(panel.front),
        start_(panel.next),
        width_(width),
        rows_(panel.pending.at(0, panel.depth())),
        columns_(panel.symmetric() ? rows_ : panel.scratch) {}

  Index take() {
    load(start_, width_);
    width_ = factor_diagonal_block();
    if (width_ == 0) return 0;
    for_each_piece(panel_.shared, start_ + width_, front_.order, task_rows,
                   [&](Index top, Index count) { eliminate_rows(top, count); });
    Index taken = 0;
    for (; taken < width_ && is_acceptable(taken) && suits_row(taken); ++taken) {
      panel_.record_pivot(start_ + taken, pivot(taken), column_bounds_[taken],
                          (panel_.symmetric() ? column_bounds_ : row_bounds_)[taken]);
    }
    for_each_piece(panel_.shared && front_.order > 4 * task_rows, 0, taken, solve_step,
                   [&](Index first, Index count) {
                     for (Index j = first; j < first + count; ++j) {
                       panel_.store_multipliers(start_ + j, columns_.column(j), start_ + j + 1,
                                                front_.order);
                     }
                   });
    panel_.next += taken;
    return taken;
  }

 private:
  using Bounds = std::array<RealOf<T>, run_width>;

  [[nodiscard]] T pivot(Index j) const { return columns_(start_ + j, j); }

  [[nodiscard]] bool is_acceptable(Index j) const {
    const FactorRequest& request = panel_.request;
    if (request.method == Method::cholesky) return std::real(pivot(j)) > request.negligible;
    const double size = magnitude(pivot(j));
    const double threshold = std::max(comfortable_threshold, request.pivot_threshold);
    return size > request.negligible && size >= threshold * column_bounds_[j];
  }

  [[nodiscard]] bool suits_row(Index j) const {
    return !panel_.tests_rows() ||
           magnitude(pivot(j)) >= panel_.request.pivot_threshold * row_bounds_[j];
  }

  /// Copies these rows of the run, and applies the panel's update to them.
  void load(Index top, Index count) const {
    const Block<T> lower = front_.lower_block();
    const ProductSize size{count, width_, panel_.depth()};
    for (Index j = 0; j < width_; ++j) {
      std::copy_n(&lower(top, start_ + j), count, &columns_(top, j));
    }
    subtract_product(size, lower.at(top, panel_.first), panel_.pending.at(start_, 0),
                     columns_.at(top, 0));
    if (panel_.symmetric()) return;
    const Index split = std::clamp(front_.summed, top, top + count);
    for (Index i = top; i < split; ++i) {
      for (Index j = 0; j < width_; ++j) rows_(i, j) = lower(start_ + j, i);
    }
    for (Index j = 0; j < width_; ++j) {
      const T* rest = front_.upper_block().column(start_ + j);
      std::copy(rest + split, rest + top + count, rows_.column(j) + split);
    }
    subtract_product(size, panel_.pending.at(top, 0), lower.at(start_, panel_.first),
                     rows_.at(top, 0));
  }

  /// Returns the number of leading pivots that are acceptable as far as this block shows.
  Index factor_diagonal_block() {
    const Block<T> columns = columns_.at(start_, 0);
    const Block<T> rows = rows_.at(start_, 0);
    for (Index j = 0; j < width_; ++j) {
      const Index below = width_ - j - 1;
      subtract_columns(below + 1, j, columns.at(j, 0), &upper()(j, 0), run_width, &columns(j, j));
      if (panel_.hermitian()) columns(j, j) = std::real(columns(j, j));
      column_bounds_[j] = largest(&columns(j, j) + 1, below);
      if (!is_acceptable(j)) return j;
      const T inverse = T(1) / columns(j, j);
      if (panel_.symmetric()) {
        for (Index i = j + 1; i < width_; ++i) {
          upper()(i, j) = times(panel_.mirror(columns(i, j)), inverse);
        }
        continue;
      }
      subtract_columns(below, j, rows.at(j + 1, 0), &lower()(j, 0), run_width, &rows(j, j) + 1);
      row_bounds_[j] = largest(&rows(j, j) + 1, below);
      scale_into(&rows(j, j) + 1, below, inverse, &upper()(j, j) + 1);
      scale_into(&columns(j, j) + 1, below, inverse, &lower()(j, j) + 1);
    }
    return width_;
  }

  void eliminate_rows(Index top, Index count) {
    load(top, count);
    eliminate(count, upper(), columns_.at(top, 0), column_bounds_);
    if (!panel_.symmetric()) eliminate(count, lower(), rows_.at(top, 0), row_bounds_);
  }

  void eliminate(Index count, Block<T> triangle, Block<T> x, Bounds& bounds) const {
    solve_from_right(count, width_, triangle, x);
    for (Index j = 0; j < width_; ++j) raise_to(bounds[j], largest(x.column(j), count));
  }

  /// The diagonal block's L and Uᵀ.
  Block<T> lower() { return {triangles_.data(), run_width}; }
  Block<T> upper() { return lower().at(0, run_width); }

  Panel<T>& panel_;
  const Front<T>& front_;
  Index start_;
  Index width_;
  Block<T> rows_;
  Block<T> columns_;
  Bounds column_bounds_;  ///< of the entries beyond each pivot
  Bounds row_bounds_;
  std::array<T, 2 * run_width * run_width> triangles_;
};

}  // namespace

template <class T>
Index take_run(Panel<T>& panel, Index width) {
  return Run<T>(panel, width).take();
}

#define INSTANTIATE(T) template Index take_run(Panel<T>&, Index);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
