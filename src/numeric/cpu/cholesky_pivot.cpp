// The pivot kernel of Cholesky, kept as L D Lᴴ: the next diagonal entry, which must be positive.
#include "numeric/cpu/panel.hpp"
#include "numeric/cpu/vectors.hpp"

namespace corbel::cpu {

template <class T>
bool try_cholesky_pivot(Panel<T>& panel) {
  const Index k = panel.next;
  T* column = panel.slot();
  panel.load_column(k, column);
  if (!(std::real(column[k]) > panel.request.negligible)) return false;
  const double bound = largest(column + k + 1, panel.front.order - k - 1);
  panel.take_pivot(column, bound, bound);
  return true;
}

#define INSTANTIATE(T) template bool try_cholesky_pivot(Panel<T>&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
