#include "solver/preparation.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <string_view>

#include "core/given_pattern.hpp"
#include "core/system.hpp"
#include "ordering/matching.hpp"
#include "solver/interior.hpp"

namespace corbel {
namespace {

bool is_identity(const Array<Index>& permutation) { return std::ranges::is_sorted(permutation); }

}  // namespace

Preparation match(Kind kind, const Pattern& pattern, std::span<const double> magnitudes,
                  int threads) {
  Preparation preparation;
  if (kind == Kind::general) {
    RowMatching matching = match_rows(pattern, magnitudes, threads);
    preparation.scaling = std::move(matching.scaling);
    if (!is_identity(matching.row_of_column)) {
      preparation.row_of_column = std::move(matching.row_of_column);
    }
  } else {
    PairMatching matching = match_pairs(pattern, magnitudes, threads);
    preparation.scaling = std::move(matching.scaling);
    if (std::ranges::count(matching.partner, none) < pattern.n) {
      preparation.partner = std::move(matching.partner);
    }
  }
  return preparation;
}

template <class T>
Preparation prepare(Kind kind, const Pattern& pattern, std::span<const T> values, bool always,
                    int threads, std::span<const Index> border) {
  if (kind == Kind::spd || pattern.n == 0) return {};
  Array<double> magnitudes;
  system::resize_large(magnitudes, values.size());
  parallel_for(threads, pattern.size(), entry_grain,
               [&](Offset p) { magnitudes[p] = magnitude_of(values[p]); });
  const auto match_if_needed = [&](const Pattern& part, std::span<const double> sizes) {
    const bool is_needed = part.n > 0 && (always || diagonal_is_weak(part, sizes, threads));
    return is_needed ? match(kind, part, sizes, threads) : Preparation{};
  };
  if (border.empty()) return match_if_needed(pattern, magnitudes);
  const Interior interior(pattern, magnitudes, border);
  return interior.extend(match_if_needed(interior.pattern(), interior.magnitudes()),
                         kind != Kind::general);
}

std::size_t fingerprint(std::span<const std::byte> bytes, int threads) {
  constexpr Offset chunk_bytes = 1 << 20;
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  std::atomic<std::size_t> sum = 0;
  parallel_chunks(
      threads, std::ssize(text), chunk_bytes, [&](Offset begin, Offset end, int /*thread*/) {
        sum += std::hash<std::string_view>{}(text.substr(begin, end - begin)) * (begin + 1);
      });
  return sum;
}

#define INSTANTIATE(T)                                                                 \
  template Preparation prepare<T>(Kind, const Pattern&, std::span<const T>, bool, int, \
                                  std::span<const Index>);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
