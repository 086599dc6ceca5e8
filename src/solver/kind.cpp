#include "solver/kind.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>

#include <fmt/core.h>

#include "core/find_first.hpp"
#include "core/given_pattern.hpp"
#include "solver/symmetry.hpp"

namespace corbel {
namespace {

/// An unsymmetric matrix nearly always shows it within this many rows.
constexpr Index leading_rows = 64;

template <class T>
class Entries {
 public:
  Entries(const Problem& problem, std::span<const T> values)
      : pattern_(*problem.pattern), mirrored_(problem.mirrored), values_(values) {}

  [[nodiscard]] T at(Index row, Index column) const {
    const Offset entry = find_entry(pattern_, row, column);
    return entry == none ? T{} : values_[entry];
  }

  /// The first column in which this row differs from its mirror image, or `none`.
  [[nodiscard]] Index asymmetric_column(Index i, bool conjugated) const {
    for (Offset p = pattern_.starts[i]; p < pattern_.starts[i + 1]; ++p) {
      const Index j = pattern_.columns[p];
      if (mirrored_ && j != i) continue;
      const T mirror = j == i ? values_[p] : at(j, i);
      if (differ(values_[p], conjugated ? conjugate(mirror) : mirror, i, j)) return j;
    }
    return none;
  }

  [[nodiscard]] Offset asymmetric_row(bool conjugated, int threads) const {
    const auto search = [&](Index rows) {
      return find_first(threads, rows, row_grain, [&](Offset i) {
        return asymmetric_column(static_cast<Index>(i), conjugated) != none;
      });
    };
    if (const Offset row = search(std::min(pattern_.n, leading_rows)); row != none) return row;
    return !mirrored_ && triangles_agree(conjugated, threads) ? none : search(pattern_.n);
  }

  /// Whether every 1 x 1 and 2 x 2 principal submatrix is positive definite.
  [[nodiscard]] bool may_be_definite(int threads) const {
    Array<RealOf<T>> roots(pattern_.n);
    const Offset not_positive = find_first(threads, pattern_.n, row_grain, [&](Offset i) {
      const RealOf<T> diagonal = std::real(at(static_cast<Index>(i), static_cast<Index>(i)));
      roots[i] = std::sqrt(std::abs(diagonal));
      return diagonal <= 0;
    });
    return not_positive == none &&
           none == find_first(threads, pattern_.n, row_grain, [&](Offset i) {
             for (Offset p = pattern_.starts[i]; p < pattern_.starts[i + 1]; ++p) {
               const Index j = pattern_.columns[p];
               if (j >= i) break;
               if (std::abs(values_[p]) > roots[i] * roots[j]) return true;
             }
             return false;
           });
  }

 private:
  /// Exact symmetry, by a checksum of each triangle. That streams through the entries, which is
  /// several times faster than looking up their mirror images.
  [[nodiscard]] bool triangles_agree(bool conjugated, int threads) const {
    std::atomic<std::uint64_t> difference = 0;
    parallel_chunks(threads, pattern_.n, row_grain, [&](Offset begin, Offset end, int /*thread*/) {
      std::uint64_t sum = 0;
      for (auto i = static_cast<Index>(begin); i < end; ++i) {
        for (Offset p = pattern_.starts[i]; p < pattern_.starts[i + 1]; ++p) {
          sum += asymmetry_term(i, pattern_.columns[p], values_[p], conjugated);
        }
      }
      difference += sum;
    });
    return difference == 0;
  }

  [[nodiscard]] bool differ(T a, T b, Index i, Index j) const {
    return a != b && differ_beyond_rounding(a, b, std::min(std::abs(at(i, i)), std::abs(at(j, j))));
  }

  const Pattern& pattern_;
  bool mirrored_;
  std::span<const T> values_;
};

template <class T>
std::string show(T value) {
  if constexpr (is_complex<T>) {
    return fmt::format("{}{:+}i", value.real(), value.imag());
  } else {
    return fmt::format("{}", value);
  }
}

template <class T>
void check_declared(Kind kind, const Problem& problem, std::span<const T> values, int threads) {
  if (has_symmetry(kind, problem, values, threads)) return;
  const Entries<T> a(problem, values);
  const bool conjugated = is_self_adjoint<T>(kind);
  const auto i = static_cast<Index>(a.asymmetric_row(conjugated, threads));
  const Index j = a.asymmetric_column(i, conjugated);
  Asymmetry<T> fault{i, j, a.at(i, j)};
  if (find_entry(*problem.pattern, j, i) != none) fault.mirror = a.at(j, i);
  refuse_asymmetry(kind, fault, problem.base);
}

}  // namespace

template <class T>
void refuse_asymmetry(Kind kind, const Asymmetry<T>& fault, int base) {
  const std::string entry =
      fmt::format("the matrix is declared {}, but {} holds {}", to_string(kind),
                  name_entry(fault.row, fault.column, base), show(fault.value));
  if (fault.row == fault.column) {
    throw InputError(entry +
                     ", which is not real; if A equals its transpose, declare it symmetric");
  }
  throw InputError(fmt::format(
      "{} and its mirror image {}; {}", entry, fault.mirror ? show(*fault.mirror) : "is absent",
      fault.mirror ? "leave the kind to be detected, or state one triangle to stand for both"
                   : "if only one triangle is stored, state which"));
}

template <class T>
bool has_symmetry(Kind kind, const Problem& problem, std::span<const T> values, int threads) {
  if (kind == Kind::general || (problem.mirrored && !is_complex<T>)) return true;
  return Entries<T>(problem, values).asymmetric_row(is_self_adjoint<T>(kind), threads) == none;
}

template <class T>
Kind find_kind(const Problem& problem, std::span<const T> values, const Settings& settings) {
  const int threads = settings.threads;
  const Offset non_finite = find_first(threads, std::ssize(values), entry_grain, [&](Offset p) {
    return !std::isfinite(std::real(values[p])) || !std::isfinite(std::imag(values[p]));
  });
  if (non_finite != none) refuse_non_finite(problem, non_finite);

  if (settings.kind != Kind::automatic) {
    check_declared(settings.kind, problem, values, threads);
    return settings.kind;
  }
  if (has_symmetry(Kind::hermitian, problem, values, threads)) {
    return Entries<T>(problem, values).may_be_definite(threads) ? Kind::spd : indefinite_kind<T>;
  }
  const bool symmetric = is_complex<T> && has_symmetry(Kind::symmetric, problem, values, threads);
  return symmetric ? Kind::symmetric : Kind::general;
}

Kind guess_kind(const Problem& problem, const Settings& settings) {
  if (settings.kind != Kind::automatic) return settings.kind;
  if (problem.mirrored) return Kind::symmetric;
  const Pattern& pattern = *problem.pattern;
  const Offset unsymmetric = find_first(settings.threads, pattern.n, row_grain, [&](Offset row) {
    const auto i = static_cast<Index>(row);
    return std::ranges::any_of(pattern.row(i),
                               [&](Index j) { return find_entry(pattern, j, i) == none; });
  });
  return unsymmetric == none ? Kind::symmetric : Kind::general;
}

#define INSTANTIATE(T)                                                             \
  template void refuse_asymmetry<T>(Kind, const Asymmetry<T>&, int);               \
  template Kind find_kind<T>(const Problem&, std::span<const T>, const Settings&); \
  template bool has_symmetry<T>(Kind, const Problem&, std::span<const T>, int);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
