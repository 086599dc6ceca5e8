#include "io/matrix_market_writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

#include "core/parallel.hpp"
#include "io/contents.hpp"
#include "io/gzip.hpp"

namespace corbel::io {
namespace {

/// About a megabyte of text, on which gzip's fresh start costs nothing.
constexpr Offset entries_per_chunk = 1 << 15;
/// Chunks that a thread formats between writes.
constexpr Offset chunks_per_thread = 4;
constexpr Offset rows_per_chunk = 4096;

/// The place of a(i, j) in a sorted row, or `none`.
Offset find_entry(const MatrixView& a, Offset i, Offset j) {
  const auto last = a.indices.begin() + a.offsets[i + 1];
  const auto found = std::lower_bound(a.indices.begin() + a.offsets[i], last, j);
  return found != last && *found == j ? found - a.indices.begin() : none;
}

/// Rows that are unsorted or have duplicates count as having no symmetry.
bool has_symmetry(const MatrixView& a, Symmetry symmetry, int threads) {
  if (a.is_dense() || a.rows != a.columns) return false;
  std::atomic<bool> holds = true;
  parallel_for(threads, a.rows, rows_per_chunk, [&](Offset i) {
    const auto row = a.indices.subspan(a.offsets[i], a.offsets[i + 1] - a.offsets[i]);
    if (std::ranges::adjacent_find(row, std::greater_equal{}) != row.end()) holds = false;
  });
  parallel_for(threads, a.rows, rows_per_chunk, [&](Offset i) {
    for (Offset p = a.offsets[i]; p < a.offsets[i + 1] && holds; ++p) {
      const Offset q = find_entry(a, a.indices[p], i);
      if (q == none || a.value(q) != mirror_image(a.value(p), symmetry)) holds = false;
    }
  });
  return holds;
}

Offset count_lower_triangle(const MatrixView& a) {
  Offset diagonal = 0;
  for (Offset i = 0; i < a.rows; ++i) diagonal += find_entry(a, i, i) == none ? 0 : 1;
  return (a.entries + diagonal) / 2;
}

template <class Number>
void append(std::string& text, Number number, char separator) {
  std::array<char, 32> digits{};
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
  text += separator;
}

std::string format_entries(const MatrixView& a, Offset begin, Offset end, bool lower_only) {
  std::string text;
  Offset row = std::ranges::upper_bound(a.offsets, begin) - a.offsets.begin() - 1;
  for (Offset p = begin; p < end; ++p) {
    if (!a.is_dense()) {
      while (a.offsets[row + 1] <= p) ++row;
      if (lower_only && a.indices[p] > row) continue;
      append(text, row + 1, ' ');
      append(text, a.indices[p] + 1, ' ');
    }
    const std::complex<double> value = a.value(p);
    append(text, value.real(), a.complex ? ' ' : '\n');
    if (a.complex) append(text, value.imag(), '\n');
  }
  return text;
}

}  // namespace

void write_matrix_market(system::OutputFile& file, const MatrixView& a, bool compress) {
  const int threads = omp_get_max_threads();
  const auto packed = [&](std::string text) { return compress ? gzip(text) : std::move(text); };
  const bool symmetric = has_symmetry(a, Symmetry::symmetric, threads);
  const bool lower_only = symmetric || (a.complex && has_symmetry(a, Symmetry::hermitian, threads));

  const char* const symmetry = lower_only ? "hermitian" : "general";
  std::string header = fmt::format(
      "%%MatrixMarket matrix {} {} {}\n{} {}", a.is_dense() ? "array" : "coordinate",
      a.complex ? "complex" : "real", symmetric ? "symmetric" : symmetry, a.rows, a.columns);
  if (!a.is_dense()) header += fmt::format(" {}", lower_only ? count_lower_triangle(a) : a.entries);
  file.write(packed(header + '\n'));

  std::vector<std::string> chunks(chunks_per_thread * threads);
  const Offset batch = std::ssize(chunks) * entries_per_chunk;
  for (Offset first = 0; first < a.entries; first += batch) {
    parallel_chunks(threads, std::min(batch, a.entries - first), entries_per_chunk,
                    [&](Offset begin, Offset end, int /*thread*/) {
                      chunks[begin / entries_per_chunk] =
                          packed(format_entries(a, first + begin, first + end, lower_only));
                    });
    for (std::string& chunk : chunks) file.write(std::exchange(chunk, {}));
  }
}

}  // namespace corbel::io
