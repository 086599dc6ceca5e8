#include "distributed/given_entries.hpp"

#include <fmt/core.h>

#include "comm/route.hpp"
#include "core/find_first.hpp"
#include "core/system.hpp"
#include "distributed/ranges.hpp"
#include "solver/problem.hpp"

namespace corbel::distributed {
namespace {

/// The offsets of all n rows, with no entries outside the range. A whole matrix's checks then
/// apply, and name the rows as the caller knows them.
Array<Offset> offsets_of_all_rows(const IndexSpan& offsets, RowRange range, Offset n) {
  if (offsets.size() != range.count + 1 || offsets.data() == nullptr) {
    throw InputError(fmt::format(
        "a range of {} rows needs {} offsets, but {} were given; check the range, the format, and "
        "the order of the two index arrays",
        range.count, range.count + 1, offsets.data() == nullptr ? 0 : offsets.size()));
  }
  Array<Offset> all(n + 1);
  for (Offset i = 0; i <= n; ++i) {
    all[i] = index_at(offsets, std::clamp<Offset>(i - range.first, 0, range.count));
  }
  return all;
}

}  // namespace

GivenEntries::GivenEntries(const SparsePattern& given, RowRange range, const Settings& settings) {
  check_range("A", range, given.n);
  if (range.count == 0 && entry_count(given) == 0) return;
  pattern_ = given;
  pattern_.rows = on_host(given.rows, row_copy_, settings.stream);
  pattern_.columns = on_host(given.columns, column_copy_, settings.stream);
  Array<Offset> offsets;
  if (given.format == Format::csr) {
    offsets = offsets_of_all_rows(pattern_.rows, range, given.n);
    pattern_.rows = offsets;
  }
  check_shape(pattern_);
  check_indices(pattern_, settings.threads);
  comm::Route::require_places(size());
  if (given.format != Format::triplets) {
    system::resize_large(lines_, size());
    for_each_entry(pattern_, settings.threads, [&](Index i, Index j, Offset p) {
      lines_[p] = given.format == Format::csr ? i : j;
    });
  }
  if (given.format == Format::csr) {
    pattern_.rows = {};
    return;
  }
  const Offset stray = find_first(settings.threads, size(), entry_grain, [&](Offset p) {
    return row(p) < range.first || row(p) >= range.first + range.count;
  });
  if (stray == none) return;
  throw InputError(fmt::format(
      "there is an entry in {}, outside this rank's {} rows from row {}; indices are those of the "
      "whole matrix",
      name_entry(row(stray), column(stray), given.base), range.count, range.first + given.base));
}

}  // namespace corbel::distributed
