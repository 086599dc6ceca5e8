#include "core/intake.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <optional>
#include <tuple>

#include "core/find_first.hpp"
#include "core/given_pattern.hpp"
#include "core/intake_triangle.hpp"
#include "core/system.hpp"

namespace corbel {
namespace {

/// One term of the sum that makes an entry.
struct Term {
  Index column;
  Offset source;  ///< as in ValueMap, or `none` for an added diagonal entry
};

struct TermsByRow {
  Array<Offset> starts;
  Array<Term> terms;

  [[nodiscard]] std::span<Term> row(Index i) {
    return {terms.data() + starts[i], terms.data() + starts[i + 1]};
  }
};

/// Copies full CSR, and returns it if each row turns out to be as a Pattern wants it.
std::optional<Pattern> copy_if_ordered(const SparsePattern& given, bool whole_diagonal,
                                       int threads) {
  if (given.format != Format::csr || given.triangle != Triangle::both) return std::nullopt;
  Pattern pattern;
  pattern.n = static_cast<Index>(given.n);
  system::resize_large(pattern.starts, given.n + 1);
  system::resize_large(pattern.columns, entry_count(given));
  const Offset unordered = find_first(threads, given.n, row_grain, [&](Offset i) {
    const Offset end = index_at(given.rows, i + 1) - given.base;
    pattern.starts[i + 1] = end;
    Index previous = none;
    bool ascends = true;
    bool has_diagonal = !whole_diagonal;
    for (Offset p = index_at(given.rows, i) - given.base; p < end; ++p) {
      const auto column = static_cast<Index>(index_at(given.columns, p) - given.base);
      ascends &= column > previous;
      has_diagonal |= column == i;
      pattern.columns[p] = previous = column;
    }
    return !ascends || !has_diagonal;
  });
  if (unordered != none) return std::nullopt;
  return pattern;
}

void check_triangle(const SparsePattern& given, int threads) {
  if (given.triangle == Triangle::both) return;
  std::atomic<bool> in_stated = false;
  std::atomic<bool> in_other = false;
  for_each_entry(given, threads, [&](Index row, Index column, Offset /*place*/) {
    std::atomic<bool>& seen = is_outside(given.triangle, row, column) ? in_other : in_stated;
    if (row != column && !seen.load(std::memory_order_relaxed)) seen = true;
  });
  if (in_other && !in_stated) refuse_empty_triangle(given.triangle);
}

/// Calls `visit(row, term)` for each term of the whole matrix.
template <class Visit>
void for_each_term(const SparsePattern& given, bool whole_diagonal, int threads, Visit&& visit) {
  for_each_entry(given, threads, [&](Index row, Index column, Offset place) {
    if (is_outside(given.triangle, row, column)) return;
    visit(row, Term{column, 2 * place});
    if (given.triangle != Triangle::both && row != column) visit(column, Term{row, 2 * place + 1});
  });
  if (!whole_diagonal) return;
  parallel_for(threads, static_cast<Index>(given.n), row_grain, [&](Index i) {
    visit(i, Term{i, none});
  });
}

/// Threads fill a row in any order, which the sort then undoes.
TermsByRow sort_terms(const SparsePattern& given, bool whole_diagonal, int threads) {
  const bool shared = threads > 1 && entry_count(given) > entry_grain && given.n > row_grain;
  const int workers = shared ? threads : 1;
  const auto increment = [shared](Offset& counter) {
    return shared ? std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed) : counter++;
  };
  TermsByRow rows;
  rows.starts.assign(given.n + 1, 0);
  for_each_term(given, whole_diagonal, workers,
                [&](Index row, Term /*term*/) { increment(rows.starts[row + 1]); });
  std::partial_sum(rows.starts.begin(), rows.starts.end(), rows.starts.begin());
  system::resize_large(rows.terms, rows.starts.back());
  Array<Offset> next = rows.starts;
  for_each_term(given, whole_diagonal, workers,
                [&](Index row, Term term) { rows.terms[increment(next[row])] = term; });
  parallel_for(threads, static_cast<Index>(given.n), row_grain, [&](Index i) {
    const auto precedes = [](const Term& a, const Term& b) {
      return std::tie(a.column, a.source) < std::tie(b.column, b.source);
    };
    const std::span<Term> row = rows.row(i);
    if (!std::is_sorted(row.begin(), row.end(), precedes)) {
      std::sort(row.begin(), row.end(), precedes);
    }
  });
  return rows;
}

Intake merge_terms(TermsByRow& rows, bool whole_diagonal, int threads) {
  Intake intake;
  Pattern& pattern = intake.pattern;
  ValueMap& map = intake.map;
  pattern.n = static_cast<Index>(rows.starts.size() - 1);
  pattern.starts.resize(rows.starts.size());
  parallel_for(threads, pattern.n, row_grain, [&](Index i) {
    Offset distinct = 0;
    Index previous = none;
    for (const Term& term : rows.row(i)) {
      if (std::exchange(previous, term.column) != term.column) ++distinct;
    }
    pattern.starts[i + 1] = distinct;
  });
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());

  const Offset added_per_row = whole_diagonal ? 1 : 0;
  const Offset sources = rows.starts.back() - added_per_row * pattern.n;
  const bool one_source_each = !whole_diagonal && sources == pattern.size();
  system::resize_large(pattern.columns, pattern.size());
  system::resize_large(map.sources, sources);
  if (!one_source_each) {
    map.starts.resize(pattern.size() + 1);
    map.starts.back() = sources;
  }
  parallel_for(threads, pattern.n, row_grain, [&](Index i) {
    Offset entry = pattern.starts[i];
    Offset source = rows.starts[i] - added_per_row * i;
    Index previous = none;
    for (const Term& term : rows.row(i)) {
      if (std::exchange(previous, term.column) != term.column) {
        if (!one_source_each) map.starts[entry] = source;
        pattern.columns[entry++] = term.column;
      }
      if (term.source != none) map.sources[source++] = term.source;
    }
  });
  return intake;
}

}  // namespace

Intake take_in(const SparsePattern& given, bool whole_diagonal, int threads) {
  check_shape(given);
  check_indices(given, threads);
  Intake intake;
  if (std::optional<Pattern> pattern = copy_if_ordered(given, whole_diagonal, threads)) {
    intake.pattern = std::move(*pattern);
  } else if (std::optional<Intake> mirrored = mirror_if_ordered(given, whole_diagonal, threads)) {
    intake = std::move(*mirrored);
  } else {
    check_triangle(given, threads);
    TermsByRow rows = sort_terms(given, whole_diagonal, threads);
    intake = merge_terms(rows, whole_diagonal, threads);
  }
  intake.map.given = entry_count(given);
  return intake;
}

}  // namespace corbel
