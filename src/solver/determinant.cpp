// det A = det(P R A C Q) / (det P · det R · det C · det Q).
#include <numbers>
#include <numeric>
#include <vector>

#include "solver/kind.hpp"
#include "solver/properties.hpp"

namespace corbel {
namespace {

double sign_of(std::span<const Index> permutation) {
  std::vector<bool> seen(permutation.size());
  double sign = 1;
  for (Index start = 0; start < std::ssize(permutation); ++start) {
    if (seen[start]) continue;
    for (Index i = permutation[start]; i != start; i = permutation[i]) {
      seen[i] = true;
      sign = -sign;
    }
  }
  return sign;
}

double sum_of(const Array<int>& exponents) {
  return static_cast<double>(std::accumulate(exponents.begin(), exponents.end(), Offset{0}));
}

}  // namespace

template <class T>
LogDeterminant<T> log_determinant_of(BasicSystem<T>& system) {
  Executor<T>& executor = *system.workbench().executor;
  const Structure& structure = system.structure();
  const Determinant scaled = executor.determinant();
  const Scaling scaling = executor.scaling();
  const std::complex<double> phase =
      scaled.phase * sign_of(structure.row_order) * sign_of(structure.column_order);
  LogDeterminant<T> result;
  result.sign = phase.real() < 0 ? T(-1) : T(1);
  if constexpr (is_complex<T>) {
    if (!is_self_adjoint<T>(system.kind())) result.sign = static_cast<T>(phase / std::abs(phase));
  }
  double exponents = sum_of(scaling.rows) + sum_of(scaling.columns);
  system.workbench().fellows.sum(std::span(&exponents, 1));
  result.log_magnitude = scaled.log_magnitude - std::numbers::ln2 * exponents;
  return result;
}

#define INSTANTIATE(T) template LogDeterminant<T> log_determinant_of<T>(BasicSystem<T>&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
