#include "numeric/cpu/krylov.hpp"

#include "core/parallel.hpp"
#include "numeric/cpu/matrix.hpp"
#include "numeric/cpu/scalar.hpp"

namespace corbel::cpu {

template <class T>
std::vector<DoubleOf<T>> scaled_dots(const int* exponents, DenseView<const T> basis, const T* w,
                                     int threads) {
  using Wide = DoubleOf<T>;
  const Offset chunks = (basis.rows + row_grain - 1) / row_grain;
  std::vector<Wide> parts(chunks * basis.columns);
  parallel_chunks(threads, basis.rows, row_grain, [&](Offset begin, Offset end, int) {
    for (Offset j = 0; j < basis.columns; ++j) {
      Wide sum = 0;
      for (Offset i = begin; i < end; ++i) {
        sum += times(conjugate(scaled(Wide(basis.data[i + j * basis.stride]), exponents[i])),
                     scaled(Wide(w[i]), exponents[i]));
      }
      parts[begin / row_grain * basis.columns + j] = sum;
    }
  });
  std::vector<Wide> dots(basis.columns);
  for (std::size_t k = 0; k < parts.size(); ++k) dots[k % dots.size()] += parts[k];
  return dots;
}

template <class T>
void combine(DenseView<const T> basis, std::span<const DoubleOf<T>> coefficients, double beta, T* y,
             int threads) {
  using Wide = DoubleOf<T>;
  parallel_for(threads, basis.rows, row_grain, [&](Offset i) {
    Wide sum = beta == 0 ? Wide(0) : beta * Wide(y[i]);
    for (Offset j = 0; j < basis.columns; ++j) {
      sum += times(Wide(basis.data[i + j * basis.stride]), coefficients[j]);
    }
    y[i] = static_cast<T>(sum);
  });
}

#define INSTANTIATE(T)                                                                          \
  template std::vector<DoubleOf<T>> scaled_dots(const int*, DenseView<const T>, const T*, int); \
  template void combine(DenseView<const T>, std::span<const DoubleOf<T>>, double, T*, int);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
