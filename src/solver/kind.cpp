#include "solver/kind.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include <fmt/core.h>

#include "core/find_first.hpp"
#include "core/given_pattern.hpp"

namespace corbel {
namespace {

/// An unsymmetric matrix nearly always shows it within this many rows.
constexpr Index leading_rows = 64;

/// Changes each bit of the result with each bit of the arguments (the finalizer of SplitMix64).
std::uint64_t mix(std::uint64_t hash, double number) {
  hash ^= std::bit_cast<std::uint64_t>(number + 0.0);  // the sum turns -0 into 0
  hash = (hash ^ (hash >> 30U)) * 0xbf58476d1ce4e5b9U;
  hash = (hash ^ (hash >> 27U)) * 0x94d049bb133111ebU;
  return hash ^ (hash >> 31U);
}

/// Of an entry in the lower triangle; a zero is no entry.
template <class T>
std::uint64_t hash_of(Index row, Index column, T value) {
  if (value == T{}) return 0;
  const std::uint64_t place =
      std::uint64_t{static_cast<std::uint32_t>(row)} << 32U | static_cast<std::uint32_t>(column);
  const std::uint64_t hash = mix(place * 0x9e3779b97f4a7c15U, std::real(value));
  return is_complex<T> ? mix(hash, std::imag(value)) : hash;
}

template <class T>
class Entries {
 public:
  Entries(const Problem& problem, std::span<const T> values, std::span<const T> diagonal)
      : pattern_(*problem.pattern),
        mirrored_(problem.mirrored),
        values_(values),
        diagonal_(diagonal) {}

  [[nodiscard]] T at(Index row, Index column) const {
    if (row == column && !diagonal_.empty()) return diagonal_[row];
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
          const Index j = pattern_.columns[p];
          if (j <= i) sum += hash_of(i, j, values_[p]);
          if (j >= i) sum -= hash_of(j, i, conjugated ? conjugate(values_[p]) : values_[p]);
        }
      }
      difference += sum;
    });
    return difference == 0;
  }

  /// An entry that is what cancellation left over is judged against the smaller diagonal entry.
  [[nodiscard]] bool differ(T a, T b, Index i, Index j) const {
    if (a == b) return false;
    const RealOf<T> diagonal = std::min(std::abs(at(i, i)), std::abs(at(j, j)));
    const RealOf<T> size = std::max({std::abs(a), std::abs(b), diagonal});
    return std::abs(a - b) > asymmetry_epsilons * std::numeric_limits<RealOf<T>>::epsilon() * size;
  }

  const Pattern& pattern_;
  bool mirrored_;
  std::span<const T> values_;
  std::span<const T> diagonal_;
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
void check_declared(Kind kind, const Problem& problem, std::span<const T> values, int threads,
                    std::span<const T> diagonal) {
  if (has_symmetry(kind, problem, values, threads, diagonal)) return;
  const Entries<T> a(problem, values, diagonal);
  const bool conjugated = is_self_adjoint<T>(kind);
  const auto i = static_cast<Index>(a.asymmetric_row(conjugated, threads));
  const Index j = a.asymmetric_column(i, conjugated);
  const std::string fault = fmt::format(
      "the matrix is declared {}, but {} holds {}", to_string(kind),
      name_entry(problem.name_of(i), problem.name_of(j), problem.base), show(a.at(i, j)));
  if (i == j) {
    throw InputError(fault +
                     ", which is not real; if A equals its transpose, declare it symmetric");
  }
  const bool has_mirror = find_entry(*problem.pattern, j, i) != none;
  throw InputError(fmt::format(
      "{} and its mirror image {}; {}", fault, has_mirror ? show(a.at(j, i)) : "is absent",
      has_mirror ? "leave the kind to be detected, or state one triangle to stand for both"
                 : "if only one triangle is stored, state which"));
}

}  // namespace

template <class T>
bool has_symmetry(Kind kind, const Problem& problem, std::span<const T> values, int threads,
                  std::span<const T> diagonal) {
  if (kind == Kind::general || (problem.mirrored && !is_complex<T>)) return true;
  return Entries<T>(problem, values, diagonal).asymmetric_row(is_self_adjoint<T>(kind), threads) ==
         none;
}

template <class T>
void require_finite(const Problem& problem, std::span<const T> values, int threads) {
  const Offset non_finite = find_first(threads, std::ssize(values), entry_grain, [&](Offset p) {
    return !std::isfinite(std::real(values[p])) || !std::isfinite(std::imag(values[p]));
  });
  if (non_finite != none) refuse_non_finite(problem, non_finite);
}

template <class T>
Kind find_kind(const Problem& problem, std::span<const T> values, const Settings& settings,
               std::span<const T> diagonal) {
  const int threads = settings.threads;
  require_finite(problem, values, threads);
  if (settings.kind != Kind::automatic) {
    check_declared(settings.kind, problem, values, threads, diagonal);
    return settings.kind;
  }
  if (has_symmetry(Kind::hermitian, problem, values, threads, diagonal)) {
    return Entries<T>(problem, values, diagonal).may_be_definite(threads) ? Kind::spd
                                                                          : indefinite_kind<T>;
  }
  const bool symmetric =
      is_complex<T> && has_symmetry(Kind::symmetric, problem, values, threads, diagonal);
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

#define INSTANTIATE(T)                                                            \
  template void require_finite<T>(const Problem&, std::span<const T>, int);       \
  template Kind find_kind<T>(const Problem&, std::span<const T>, const Settings&, \
                             std::span<const T>);                                 \
  template bool has_symmetry<T>(Kind, const Problem&, std::span<const T>, int, std::span<const T>);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
