// The condition number in the 1-norm, from a few solves.
#include <array>
#include <cmath>
#include <vector>

#include "solver/host_operator.hpp"
#include "solver/properties.hpp"

extern "C" {
void dlacn2_(const int* n, double* v, double* x, int* signs, double* estimate, int* request,
             int* state);
void zlacn2_(const int* n, std::complex<double>* v, std::complex<double>* x, double* estimate,
             int* request, int* state);
}

namespace corbel {
namespace {

/// LAPACK wants the whole of x on every rank.
template <class T>
void solve_in_place(HostOperator<T>& a, const Workbench<T>& workbench,
                    typename HostOperator<T>::Side side, HostVector<T>& x) {
  const auto mine = x.begin() + workbench.fellows.first_row;
  const HostVector<T> solved = a.solve({mine, mine + workbench.n}, side);
  std::ranges::fill(x, 0);
  std::ranges::copy(solved, mine);
  workbench.fellows.sum(std::span(x));
}

}  // namespace

template <class T>
double estimate_condition(BasicSystem<T>& system) {
  using Side = typename HostOperator<T>::Side;
  const int n = system.n();
  const double norm = system.one_norm();
  if (!std::isfinite(norm)) return norm;
  // The operator is A over a power of two near its norm, so that no solve leaves the range.
  const int exponent = std::ilogb(norm);
  HostOperator<T> a(system.workbench(),
                    {Array<int>(n, -exponent / 2), Array<int>(n, exponent / 2 - exponent)});

  HostVector<T> v(n);
  HostVector<T> x(n);
  std::vector<int> signs(n);
  std::array<int, 3> state{};
  double estimate = 0;
  for (int request = 0;;) {
    if constexpr (is_complex<T>) {
      zlacn2_(&n, v.data(), x.data(), &estimate, &request, state.data());
    } else {
      dlacn2_(&n, v.data(), x.data(), signs.data(), &estimate, &request, state.data());
    }
    if (request == 0) return std::ldexp(norm, -exponent) * estimate;
    solve_in_place(a, system.workbench(), request == 1 ? Side::plain : Side::adjoint, x);
    if (!std::isfinite(largest(x))) return std::numeric_limits<double>::infinity();
  }
}

#define INSTANTIATE(T) template double estimate_condition<T>(BasicSystem<T>&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
