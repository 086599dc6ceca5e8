// For a singular B, P = I - B M⁻¹ maps a residual to the part that no x removes. The least-squares
// residual is the shortest d with P d = P r, which Craig's method finds; then x += M⁻¹ (r - d).
#include "core/log.hpp"
#include "solver/host_operator.hpp"
#include "solver/refinement.hpp"

namespace corbel {
namespace {

/// In exact arithmetic it takes at most one step for each dropped pivot.
constexpr int most_steps = 40;
/// What may stay in the dropped rows: errors that add up over 1e8 rows grow by about its inverse.
constexpr double reduction = 1e-4;

}  // namespace

template <class T>
void spread_residual(Iterate<T>& iterate, Offset column) {
  using Vector = HostVector<T>;
  using Side = typename HostOperator<T>::Side;
  const double size = iterate.residuals[column].scaled_r;
  if (!std::isnormal(size)) return;
  const Fellows& fellows = iterate.workbench.fellows;
  HostOperator<T> b(iterate.workbench, iterate.workbench.executor->scaling(), iterate.operation);
  const auto project = [&](Vector v) {
    add_multiple(-1, b.multiply(b.solve(v)), v);
    return v;
  };

  Vector removable = b.scaled_residual(columns_of(iterate.r, column));  // r - d
  scale_by(1 / size, removable);
  Vector misfit = project(removable);  // P (r - d)
  Vector direction(misfit.size());
  double square = std::real(dot(fellows, misfit, misfit));
  double previous = square;
  const double enough = square * reduction * reduction;
  for (int step = 0; step < most_steps && square > enough; ++step) {
    scale_by(square / previous, direction);
    add_multiple(1, b.error_left(misfit, Side::adjoint), direction);
    const double length = square / std::real(dot(fellows, direction, direction));
    if (!std::isfinite(length)) break;
    add_multiple(-length, direction, removable);
    add_multiple(-length, project(direction), misfit);
    previous = std::exchange(square, std::real(dot(fellows, misfit, misfit)));
  }
  scale_by(size, removable);
  b.correct(removable, columns_of(iterate.x, column));
  iterate.measure(column);
  log_line(LogLevel::iteration, "least squares: residual from {:.1e} to {:.1e}", size,
           iterate.residuals[column].scaled_r);
}

#define INSTANTIATE(T) template void spread_residual<T>(Iterate<T>&, Offset);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
