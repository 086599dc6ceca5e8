#include "distributed/study.hpp"

#include <algorithm>
#include <cmath>

#include "core/find_first.hpp"
#include "core/given_pattern.hpp"
#include "distributed/gathering.hpp"
#include "ordering/matching.hpp"
#include "solver/kind.hpp"

namespace corbel::distributed {
namespace {

/// For each index of the cross. That of the halo is on other ranks.
template <class T>
Array<T> diagonal_of(const Cross& cross, std::span<const T> values) {
  Array<T> diagonal(cross.pattern->n);
  cross.owners.fetch<T>(
      1,
      [&](Offset row, T* value) {
        const auto i = static_cast<Index>(cross.first_own + row);
        const Offset entry = find_entry(*cross.pattern, i, i);
        *value = entry == none ? T{} : values[entry];
      },
      [&](Offset i, const T* value) { diagonal[i] = *value; });
  return diagonal;
}

template <class T>
bool own_diagonal_is_weak(const Cross& cross, std::span<const T> values, int threads) {
  const Pattern& pattern = *cross.pattern;
  Array<double> roots;
  for (const T entry : diagonal_of(cross, values)) roots.push_back(std::sqrt(magnitude_of(entry)));
  return none != find_first(threads, cross.own, row_grain, [&](Offset row) {
           const Offset i = cross.first_own + row;
           const double limit = weak_diagonal_ratio * roots[i];
           for (Offset k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
             if (magnitude_of(values[k]) > limit * roots[pattern.columns[k]]) return true;
           }
           return limit == 0;
         });
}

}  // namespace

bool on_all(const comm::Group& group, bool holds) {
  return std::ranges::min(group.all_gather(holds ? 1 : 0)) == 1;
}

Kind guess_kind(const comm::Group& group, const Input& input, const Settings& settings) {
  const Kind kind = corbel::guess_kind(input.problem, settings);
  return on_all(group, kind != Kind::general) ? kind : Kind::general;
}

template <class T>
void Study<T>::require_finite(std::span<const T> values) const {
  group.agree([&] { corbel::require_finite(input.problem, values, settings.threads); });
}

template <class T>
bool Study<T>::has_symmetry(Kind kind, std::span<const T> values) const {
  const Array<T> diagonal = diagonal_of(*input.cross, values);
  return on_all(group,
                corbel::has_symmetry<T>(kind, input.problem, values, settings.threads, diagonal));
}

template <class T>
Kind Study<T>::find_kind(std::span<const T> values) const {
  const Array<T> diagonal = diagonal_of(*input.cross, values);
  Kind mine = Kind::automatic;
  group.agree([&] { mine = corbel::find_kind<T>(input.problem, values, settings, diagonal); });
  const std::vector<Kind> kinds = group.all_gather(mine);
  if (std::ranges::count(kinds, mine) == group.size()) return mine;
  if (std::ranges::all_of(kinds, is_self_adjoint<T>)) return indefinite_kind<T>;
  // A cross with real entries is Hermitian and complex symmetric at once.
  return is_complex<T> && has_symmetry(Kind::symmetric, values) ? Kind::symmetric : Kind::general;
}

template <class T>
Preparation Study<T>::prepare(Kind kind, std::span<const T> values, bool always) const {
  const Cross& cross = *input.cross;
  if (kind == Kind::spd || cross.n() == 0) return {};
  if (!always && on_all(group, !own_diagonal_is_weak(cross, values, settings.threads))) return {};
  Array<ShortMagnitude> magnitudes(cross.own_entries());
  parallel_for(settings.threads, cross.own_entries(), entry_grain, [&](Offset k) {
    magnitudes[k] = shorten(magnitude_of(values[cross.first_own_entry() + k]));
  });
  return match_on_first_rank(group, cross, kind, magnitudes, settings.threads);
}

template <class T>
double Study<T>::one_norm(std::span<const T> values) const {
  const Pattern& pattern = *input.cross->pattern;
  std::vector<double> sums(pattern.n + 1);
  for (Offset p = 0; p < pattern.size(); ++p) {
    sums[pattern.columns[p]] += std::abs(DoubleOf<T>(values[p]));
  }
  // A column of the halo is a part of one that another rank has whole.
  return std::ranges::max(group.all_gather(std::ranges::max(sums)));
}

#define INSTANTIATE(T) template struct Study<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::distributed
