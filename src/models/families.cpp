#include "models/families.hpp"

#include <numbers>

namespace corbel::models {
namespace {

using Row = std::vector<Coupling>;
constexpr Step here{};

/// The sum over the axes of tridiag(below, 2, above), less `shift` times the identity.
Row second_differences(int axes, double below = -1, double above = -1,
                       std::complex<double> shift = 0) {
  const auto along = [](int axis, int direction) {
    Step step{};
    step[axis] = direction;
    return step;
  };
  Row row;
  for (int axis = axes - 1; axis >= 0; --axis) row.push_back({along(axis, -1), 0, below});
  row.push_back({here, 0, std::complex<double>(2.0 * axes) - shift});
  for (int axis = 0; axis < axes; ++axis) row.push_back({along(axis, 1), 0, above});
  return row;
}

Stencil scalar_problem(int axes, Row row) { return {axes, Numbering::by_point, {std::move(row)}}; }

/// A finite-element pattern, (3^axes I − N) ⊗ (I + ¼), where N is 1 for points that touch or
/// coincide.
Stencil elements(int axes, int unknowns) {
  const int touching = axes == 2 ? 9 : 27;
  Stencil stencil{axes, Numbering::by_point, std::vector<Row>(unknowns)};
  for (int i = 0; i < unknowns; ++i) {
    for (int point = 0; point < touching; ++point) {
      const Step step{point % 3 - 1, point / 3 % 3 - 1, axes == 2 ? 0 : point / 9 - 1};
      const double weight = step == here ? touching - 1 : -1;
      for (int j = 0; j < unknowns; ++j) {
        stencil.rows[i].push_back({step, j, weight * (i == j ? 1.25 : 0.25)});
      }
    }
  }
  return stencil;
}

/// Optimal control of a Poisson equation: [10⁻³ I, 0, L; 0, 10⁻² I, −I; L, −I, 0].
Stencil optimal_control() {
  constexpr int state = 0;
  constexpr int control = 1;
  constexpr int multiplier = 2;
  Stencil stencil{3, Numbering::by_unknown, std::vector<Row>(3)};
  stencil.rows[state] = {{here, state, 1e-3}};
  stencil.rows[control] = {{here, control, 1e-2}, {here, multiplier, -1}};
  for (const Coupling& coupling : second_differences(3)) {
    stencil.rows[state].push_back({coupling.step, multiplier, coupling.weight});
    stencil.rows[multiplier].push_back({coupling.step, state, coupling.weight});
  }
  stencil.rows[multiplier].push_back({here, control, -1});
  return stencil;
}

/// Ten grid points a wavelength, lightly damped.
Stencil helmholtz() {
  constexpr double wave_number = 2 * std::numbers::pi / 10;
  constexpr double square = wave_number * wave_number;
  return scalar_problem(3, second_differences(3, -1, -1, {square, 0.01 * square}));
}

constexpr std::array<Family, 7> all_families{{
    {"poisson2d", [] { return scalar_problem(2, second_differences(2)); }},
    {"poisson3d", [] { return scalar_problem(3, second_differences(3)); }},
    {"solid3d", [] { return elements(3, 3); }},
    {"blocks2d", [] { return elements(2, 22); }},
    {"kkt3d", optimal_control},
    {"convection3d", [] { return scalar_problem(3, second_differences(3, -1.6, -0.4)); }},
    {"helmholtz3d", helmholtz},
}};

}  // namespace

std::span<const Family> families() { return all_families; }

}  // namespace corbel::models
