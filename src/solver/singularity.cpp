#include "solver/singularity.hpp"

#include <algorithm>
#include <cmath>

#include "core/log.hpp"
#include "numeric/standards.hpp"
#include "solver/scattered.hpp"

namespace corbel {
namespace {

/// Returns the size that v had.
template <class Vector>
double normalize(const Fellows& fellows, Vector& v) {
  const double size = largest(fellows, v);
  if (size > 0) scale_by(1 / size, v);
  return size;
}

template <class Vector>
double square_of(const Fellows& fellows, const Vector& v) {
  return std::abs(dot(fellows, v, v));
}

/// The first row in which v is largest.
template <class Vector>
Index peak_of(const Fellows& fellows, const Vector& v) {
  const double size = largest(fellows, v);
  const auto peak = std::ranges::find_if(v, [&](auto entry) { return !(std::abs(entry) < size); });
  const double row = peak == v.end() ? HUGE_VAL : double(fellows.first_row + (peak - v.begin()));
  return static_cast<Index>(-fellows.most(-row));
}

}  // namespace

template <class T>
Probe probe_factors(Workbench<T>& workbench, double threshold, double perturbation) {
  using Side = typename HostOperator<T>::Side;
  const Fellows& fellows = workbench.fellows;
  HostOperator<T> b(workbench, workbench.executor->scaling());
  HostVector<T> left = b.solve(scattered_vector<T>(workbench.n, fellows.first_row), Side::adjoint);
  normalize(fellows, left);
  HostVector<T> z = b.solve(left);
  double share = normalize(fellows, z);

  Probe probe;
  probe.is_negative = std::real(dot(fellows, left, z)) < 0;
  probe.peak = peak_of(fellows, z);
  // A product with B has rounding errors in every row, which this estimate is free of.
  const double singular_value = std::sqrt(square_of(fellows, left) / square_of(fellows, z)) / share;
  const double goal = probe_goal(singular_value, perturbation);
  double remaining = share == 0 ? 0 : 1;
  for (int stalls = 0; remaining > goal; remaining *= share) {
    if (!std::isfinite(share)) return probe;
    const double shrinkage = std::min(b.shrinkage(z), singular_value);
    log_line(LogLevel::iteration, "probe: {:.1e} remains, shrunk by {:.1e}", remaining, shrinkage);
    if (shrinkage <= threshold && threshold > 0) {
      probe.finding = Probe::Finding::singular;
      return probe;
    }
    z = b.error_left(std::move(z));
    share = normalize(fellows, z);
    if (share > stalled_probe && ++stalls > probe_stalls_allowed) return probe;
  }
  probe.finding = Probe::Finding::regular;
  return probe;
}

/// uᴴ B v / (‖u‖ ‖v‖), for a right and a left null vector of the factors.
template <class T>
double size_of_dropped(Workbench<T>& workbench) {
  const Fellows& fellows = workbench.fellows;
  HostOperator<T> b(workbench, workbench.executor->scaling());
  const HostVector<T> v =
      b.error_left(b.error_left(scattered_vector<T>(workbench.n, fellows.first_row)));
  const HostVector<T> image = b.multiply(v);
  const HostVector<T> u = b.error_left(image, HostOperator<T>::Side::adjoint);
  const double lengths = std::sqrt(square_of(fellows, u) * square_of(fellows, v));
  const double size = lengths == 0 ? 0 : std::abs(dot(fellows, u, image)) / lengths;
  log_line(LogLevel::iteration, "probe: the dropped pivots stand for {:.1e}", size);
  return size;
}

#define INSTANTIATE(T)                                            \
  template Probe probe_factors<T>(Workbench<T>&, double, double); \
  template double size_of_dropped<T>(Workbench<T>&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
