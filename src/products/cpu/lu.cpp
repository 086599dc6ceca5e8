// The steps of a dense LU on the CPU. To BLAS, each row-major matrix is its own transpose.
#include <array>

#include "core/parallel.hpp"
#include "numeric/cpu/blas.hpp"
#include "products/cpu/kernels.hpp"
#include "products/cpu/lapack.hpp"

namespace corbel::products::host {
namespace {

template <class T>
void rescale_as(const Rescaling& rescaling, int threads) {
  constexpr Offset band = 32;  // rows whose cache lines stay while they are filled
  parallel_chunks(
      threads, rescaling.from.rows, band, [&](Offset begin, Offset end, int /*thread*/) {
        for (Offset j = 0; j < rescaling.from.columns; ++j) {
          for (Offset i = begin; i < end; ++i) {
            const double entry = *static_cast<const double*>(address_of(rescaling.from, 0, i, j));
            static_cast<T*>(rescaling.to.data)[place_of(rescaling.to, 0, i, j)] =
                static_cast<T>(entry * rescaling.row_scales[i] * rescaling.column_scales[j]);
          }
        }
      });
}

template <class T>
void factor_panel_as(const Lu& lu, Index first, int threads) {
  const Offset stride = lu.factors.row_stride;
  T* top = static_cast<T*>(lu.factors.data) + first * stride;
  const auto rows = static_cast<int>(lu.factors.rows - first);
  const int width = std::min(rows, panel_width);
  Array<T> panel(Offset{rows} * width);
  const auto for_each_entry = [&](auto visit) {
    parallel_for(threads, rows, rows_in_grain(width), [&](int i) {
      for (int j = 0; j < width; ++j)
        visit(panel[Offset{j} * rows + i], top[i * stride + first + j]);
    });
  };
  for_each_entry([](T& copy, T entry) { copy = entry; });
  std::array<int, panel_width> pivots{};
  int zero_pivot = 0;
  {
    const cpu::SerialBlas serial;
    Lapack<T>::getrf(&rows, &width, panel.data(), &rows, pivots.data(), &zero_pivot);
  }
  for (int k = 0; k < width; ++k) {
    // Some builds of BLAS find the largest of several NaN outside the column.
    pivots[k] = std::clamp(pivots[k] - 1, k, rows - 1);
    std::swap(lu.order[first + k], lu.order[first + pivots[k]]);
  }
  parallel_chunks(threads, lu.factors.columns, rows_in_grain(width),
                  [&](Offset begin, Offset end, int) {
                    for (int k = 0; k < width; ++k) {
                      if (pivots[k] == k) continue;
                      std::swap_ranges(top + k * stride + begin, top + k * stride + end,
                                       top + pivots[k] * stride + begin);
                    }
                  });
  for_each_entry([](T copy, T& entry) { entry = copy; });
}

template <class T>
void solve_triangle_as(const MatmulInput& square, bool upper, const MatmulOutput& x, int threads) {
  const auto width = static_cast<int>(square.rows);
  const auto square_stride = static_cast<int>(square.row_stride);
  const auto stride = static_cast<int>(x.row_stride);
  const cpu::SerialBlas serial;
  parallel_chunks(threads, x.columns, rows_in_grain(width), [&](Offset begin, Offset end, int) {
    const auto count = static_cast<int>(end - begin);
    const T one = 1;
    Lapack<T>::trsm("R", upper ? "L" : "U", "N", upper ? "N" : "U", &count, &width, &one,
                    static_cast<const T*>(square.data), &square_stride,
                    static_cast<T*>(x.data) + begin, &stride, 1, 1, 1, 1);
  });
}

template <class T>
void sweep_as(const Lu& lu, void* x) {
  const auto n = static_cast<int>(lu.factors.rows);
  const auto stride = static_cast<int>(lu.factors.row_stride);
  const auto* factors = static_cast<const T*>(lu.factors.data);
  const int one = 1;
  const cpu::SerialBlas serial;
  Lapack<T>::trsv("U", "T", "U", &n, factors, &stride, static_cast<T*>(x), &one, 1, 1, 1);
  Lapack<T>::trsv("L", "T", "N", &n, factors, &stride, static_cast<T*>(x), &one, 1, 1, 1);
}

}  // namespace

void rescale(const Rescaling& rescaling, int threads) {
  (rescaling.to.type == Element::f64 ? rescale_as<double> : rescale_as<float>)(rescaling, threads);
}

void factor_panel(const Lu& lu, Index first, int threads) {
  (lu.factors.type == Element::f64 ? factor_panel_as<double> : factor_panel_as<float>)(lu, first,
                                                                                       threads);
}

void solve_triangle(const MatmulInput& square, bool upper, const MatmulOutput& x, int threads) {
  (x.type == Element::f64 ? solve_triangle_as<double> : solve_triangle_as<float>)(square, upper, x,
                                                                                  threads);
}

void sweep(const Lu& lu, void* x) {
  (lu.factors.type == Element::f64 ? sweep_as<double> : sweep_as<float>)(lu, x);
}

}  // namespace corbel::products::host
