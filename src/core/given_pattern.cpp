#include "core/given_pattern.hpp"

#include <corbel/error.hpp>

#include <limits>

#include <fmt/core.h>

#include "core/find_first.hpp"

namespace corbel {
namespace {

/// One less than an Index holds, so that n + 1 is an Index too.
constexpr Offset most_rows = std::numeric_limits<Index>::max() - 1;

/// A compressed pattern's offsets, and what each of them starts.
struct Lines {
  const IndexSpan& offsets;
  const char* name;
};

Lines lines_of(const SparsePattern& given) {
  return given.format == Format::csr ? Lines{given.rows, "row"} : Lines{given.columns, "column"};
}

void check_offsets(const SparsePattern& given, int threads) {
  const Lines lines = lines_of(given);
  const Offset first = index_at(lines.offsets, 0);
  if (first != given.base) {
    throw InputError(fmt::format(
        "the {} offsets start at {}, but the base is {}; {}", lines.name, first, given.base,
        first == 1 - given.base ? fmt::format("set the base to {}", first)
                                : "check that they are offsets, and their integer width"));
  }
  const Offset fall = find_first(threads, given.n, entry_grain, [&](Offset i) {
    return index_at(lines.offsets, i + 1) < index_at(lines.offsets, i);
  });
  if (fall != none) {
    throw InputError(fmt::format(
        "the offsets fall from {} to {} at {} {} (counting from {}); they must be running totals "
        "of the entries, not counts or indices",
        index_at(lines.offsets, fall), index_at(lines.offsets, fall + 1), lines.name,
        fall + given.base, given.base));
  }
  const Offset promised = index_at(lines.offsets, given.n) - given.base;
  if (promised != entry_count(given)) {
    throw InputError(fmt::format(
        "the {} offsets end after {} entries, but there are {} indices; the last offset must be "
        "the number of entries plus the base",
        lines.name, promised, entry_count(given)));
  }
}

/// Where the entry at `place` is, in the caller's terms.
std::string name_place(const SparsePattern& given, Offset place) {
  if (given.format == Format::triplets) return fmt::format("triplet {}", place + given.base);
  const Lines lines = lines_of(given);
  Offset line = 0;
  while (index_at(lines.offsets, line + 1) - given.base <= place) ++line;
  return fmt::format("{} {}", lines.name, line + given.base);
}

void check_range(const SparsePattern& given, const IndexSpan& indices, const char* name,
                 int threads) {
  const Offset end = given.n + given.base;
  const Offset place = find_first(threads, indices.size(), entry_grain, [&](Offset p) {
    const Offset index = index_at(indices, p);
    return index < given.base || index >= end;
  });
  if (place == none) return;
  const Offset index = index_at(indices, place);
  const char* advice = "check n, and the integer width of the indices";
  if (given.base == 0 && index == given.n)
    advice = "if the indices count from 1, set the base to 1";
  if (given.base == 1 && index == 0) advice = "if the indices count from 0, set the base to 0";
  throw InputError(fmt::format("{} has the {} index {}, outside {} to {}; {}",
                               name_place(given, place), name, index, given.base, end - 1, advice));
}

}  // namespace

std::string name_entry(Offset row, Offset column, int base) {
  return fmt::format("row {}, column {} (counting from {})", row + base, column + base, base);
}

std::string name_row(Offset row, int base) {
  return fmt::format("row {} (counting from {})", row + base, base);
}

void refuse_empty_triangle(Triangle stated) {
  const bool lower = stated == Triangle::lower;
  throw InputError(fmt::format(
      "the {0} triangle is stated, but all entries off the diagonal are in the {1} one; state the "
      "{1} triangle, or check whether the arrays are CSR or CSC",
      lower ? "lower" : "upper", lower ? "upper" : "lower"));
}

void check_shape(const SparsePattern& given) {
  if (given.n < 0 || given.n > most_rows) {
    throw InputError(
        fmt::format("the matrix has {} rows; 0 to {} are allowed", given.n, most_rows));
  }
  if (given.base != 0 && given.base != 1) {
    throw InputError(fmt::format("the index base is {}; it must be 0 or 1", given.base));
  }
  for (const IndexSpan& indices : {given.rows, given.columns}) {
    if (indices.size() < 0 || (indices.size() > 0 && indices.data() == nullptr)) {
      throw InputError(
          fmt::format("an array of {} indices is null or of negative size", indices.size()));
    }
  }
  if (given.format == Format::triplets) {
    if (given.rows.size() == given.columns.size()) return;
    throw InputError(fmt::format(
        "the triplets have {} row indices but {} column indices; if one array holds offsets, set "
        "the format to csr or csc",
        given.rows.size(), given.columns.size()));
  }
  const Lines lines = lines_of(given);
  const bool is_nothing = given.n == 0 && given.rows.size() == 0 && given.columns.size() == 0;
  if (lines.offsets.size() != given.n + 1 && !is_nothing) {
    throw InputError(fmt::format(
        "a matrix of {} {}s needs {} offsets, but {} were given; check n, the format, and the "
        "order of the two index arrays",
        given.n, lines.name, given.n + 1, lines.offsets.size()));
  }
}

void check_indices(const SparsePattern& given, int threads) {
  if (given.format != Format::triplets && lines_of(given).offsets.size() > 0) {
    check_offsets(given, threads);
  }
  if (given.format != Format::csr) check_range(given, given.rows, "row", threads);
  if (given.format != Format::csc) check_range(given, given.columns, "column", threads);
}

}  // namespace corbel
