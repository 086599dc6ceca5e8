#include "dense/spectral/deflation.hpp"

#include <algorithm>
#include <cmath>

namespace corbel::cyclic::spectral {
namespace {

/// What is negligible, in epsilons of the norm. LAPACK's divide and conquer takes the same.
constexpr double negligible_epsilons = 4;

/// The rotation that would empty `from`'s z, if either has any.
Rotation rotation_between(const Pole& from, const Pole& to) {
  const double length = std::hypot(from.z, to.z);
  return {from.column, to.column, to.z / length, -from.z / length};
}

void rotate(const Rotation& rotation, Pole& from, Pole& to) {
  to.z = std::hypot(from.z, to.z);
  from.z = 0;
  rotation.apply(from.ends.first, to.ends.first);
  rotation.apply(from.ends.last, to.ends.last);
  to.in_upper = from.in_upper = to.in_upper || from.in_upper;
  to.in_lower = from.in_lower = to.in_lower || from.in_lower;
}

/// Deflates poles whose z is at most `least_z`, and one of two that are too close to tell apart.
void sift(std::vector<Pole> poles, double least_z, double tolerance, Deflation& result) {
  std::stable_sort(poles.begin(), poles.end(),
                   [](const Pole& a, const Pole& b) { return a.d < b.d; });
  for (Pole& pole : poles) {
    if (std::abs(pole.z) <= least_z) {
      result.deflated.push_back(pole);
      continue;
    }
    if (!result.kept.empty()) {
      Pole& previous = result.kept.back();
      const Rotation rotation = rotation_between(previous, pole);
      const double gap = pole.d - previous.d;
      if (std::abs(gap * rotation.cosine * rotation.sine) <= tolerance) {
        rotate(rotation, previous, pole);
        const double shift = gap * rotation.sine * rotation.sine;
        pole.d = std::max(pole.d - shift, previous.d);
        previous.d += shift;
        result.rotations.push_back(rotation);
        result.deflated.push_back(previous);
        result.kept.pop_back();
      }
    }
    result.kept.push_back(pole);
  }
}

/// The row that joins a bidiagonal's halves has the pole 0, which no rotation from both sides could
/// merge with another. So it is kept apart from them, by changes within the tolerance.
void add_zero_pole(Pole zero, double tolerance, Deflation& result) {
  const bool faint = std::abs(zero.z) <= tolerance;
  if (result.kept.empty() && faint) {
    result.deflated.push_back(zero);
    return;
  }
  if (faint) zero.z = tolerance;
  if (!result.kept.empty()) result.kept[0].d = std::max(result.kept[0].d, tolerance / 2);
  result.kept.insert(result.kept.begin(), zero);
}

}  // namespace

Deflation deflate(const Band& band, Node node, const Spectrum& halves, double epsilon) {
  const Index split = node.split();
  const Index reach = node.reach(band.order());
  double upper_factor = band.bidiagonal ? band.diagonal[split - 1] : 0;
  double lower_factor = band.beside[split - 1];
  double norm = std::max(std::abs(upper_factor), std::abs(lower_factor));
  for (Index j = node.begin; j < node.end; ++j) norm = std::max(norm, std::abs(halves.values[j]));

  Deflation result;
  norm = std::frexp(norm, &result.exponent);
  const auto scaled = [&](double x) { return std::ldexp(x, -result.exponent); };
  const double tolerance = negligible_epsilons * epsilon * norm;
  upper_factor = scaled(upper_factor);
  lower_factor = scaled(lower_factor);
  if (!band.bidiagonal) {  // |β| u uᵀ was taken from the tridiagonal, with u = (1, sign β)
    upper_factor = std::sqrt(std::abs(lower_factor));
    lower_factor = std::copysign(upper_factor, lower_factor);
  }

  std::vector<Pole> poles;
  poles.reserve(reach - node.begin);
  for (Index j = node.begin; j < reach; ++j) {
    const double d = scaled(halves.values[j]);
    const Ends& ends = halves.ends[j];
    poles.push_back(j < split ? Pole{j, d, upper_factor * ends.last, {ends.first, 0}, true, false}
                              : Pole{j, d, lower_factor * ends.first, {0, ends.last}, false, true});
  }
  if (!band.bidiagonal) {
    // Dropping zᵢ changes z zᵀ by |zᵢ| ‖z‖. A zero β leaves every z zero.
    const double least_z = upper_factor > 0 ? tolerance / (2 * upper_factor) : 0;
    sift(std::move(poles), least_z, tolerance, result);
    return result;
  }

  const auto joint = poles.begin() + (split - 1 - node.begin);
  Pole zero = *joint;
  poles.erase(joint);
  if (reach > node.end) {
    Pole& null = poles.back();
    if (std::abs(null.z) > tolerance) {
      result.rotations.push_back(rotation_between(null, zero));
      result.null_rotations = 1;
      rotate(result.rotations.back(), null, zero);
    }
    result.null_ends = null.ends;
    poles.pop_back();
  }
  sift(std::move(poles), tolerance, tolerance, result);
  add_zero_pole(zero, tolerance, result);
  return result;
}

}  // namespace corbel::cyclic::spectral
