#include "distributed/input.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "core/intake.hpp"
#include "core/system.hpp"
#include "distributed/given_entries.hpp"
#include "distributed/ranges.hpp"
#include "solver/bytes_of.hpp"
#include "solver/memory.hpp"
#include "solver/row_ranges.hpp"

namespace corbel::distributed {
namespace {

/// The offsets and the numbering of all rows, which every rank has for a moment, and the orders.
constexpr double bytes_per_row = 20;

/// What a rank says of the matrix. One with nothing to give may leave n at 0.
struct Claim {
  Offset n;
  RowRange range;
  Triangle triangle;
  int base;
};

/// A pattern with the n, the triangle and the base that all ranks mean, and no arrays.
SparsePattern agree_on_shape(std::span<const Claim> claims) {
  const auto speaks = [](const Claim& claim) { return claim.n != 0; };
  const auto first = std::ranges::find_if(claims, speaks);
  if (first == claims.end()) return {};
  for (auto other = first; other != claims.end(); ++other) {
    if (speaks(*other) && other->n != first->n) {
      throw InputError(fmt::format(
          "the matrix has {} rows on rank {} but {} on rank {}; n is that of the whole matrix",
          first->n, first - claims.begin(), other->n, other - claims.begin()));
    }
    if (speaks(*other) && other->triangle != first->triangle) {
      throw InputError(fmt::format("ranks {} and {} state different triangles; all must state one",
                                   first - claims.begin(), other - claims.begin()));
    }
  }
  return {
      .format = Format::triplets, .n = first->n, .base = first->base, .triangle = first->triangle};
}

/// Ranges of rows with about as many entries each. Also finds a stated triangle that is empty.
Partition balance_rows(const comm::Group& group, const GivenEntries& given,
                       const SparsePattern& shape, int threads) {
  const RowBins binning(shape.n, group.size());
  const Offset bins = binning.count;
  // After the bins come the counts of entries off the diagonal: ignored ones, and the others.
  std::vector<std::vector<Offset>> counts(threads, std::vector<Offset>(bins + 2));
  parallel_chunks(threads, given.size(), entry_grain, [&](Offset begin, Offset end, int thread) {
    std::vector<Offset>& count = counts[thread];
    for (Offset p = begin; p < end; ++p) {
      const bool is_ignored = given.is_ignored(p);
      const bool is_off_diagonal = given.row(p) != given.column(p);
      if (is_off_diagonal) ++count[is_ignored ? bins : bins + 1];
      if (is_ignored) continue;
      const int copies = is_off_diagonal && shape.triangle != Triangle::both ? 2 : 1;
      count[given.row(p) / binning.width] += copies;
      count[given.column(p) / binning.width] += copies;
    }
  });
  std::vector<Offset>& weights = counts[0];
  for (int thread = 1; thread < threads; ++thread) {
    std::ranges::transform(weights, counts[thread], weights.begin(), std::plus());
  }
  group.sum(weights.data(), weights.size());
  if (weights[bins] > 0 && weights[bins + 1] == 0) refuse_empty_triangle(shape.triangle);

  weights.resize(bins);
  return {binning.cut(std::move(weights))};
}

/// Each entry goes to the owner of its row, and to that of its column.
std::vector<Array<comm::Route::Place>> entries_by_owner(const GivenEntries& given,
                                                        const Partition& rows, int threads) {
  const auto ranks = rows.starts.size() - 1;
  const Offset grain = std::max(entry_grain, given.size() / threads + 1);
  std::vector<std::vector<Offset>> next(threads, std::vector<Offset>(ranks));
  const auto for_each_tie = [&](const auto& visit) {
    parallel_chunks(threads, given.size(), grain, [&](Offset begin, Offset end, int /*thread*/) {
      std::vector<Offset> counters = next[begin / grain];
      for (Offset p = begin; p < end; ++p) {
        if (given.is_ignored(p)) continue;
        const int first = rows.owner(given.row(p));
        const int second = rows.owner(given.column(p));
        visit(first, counters[first]++, p);
        if (second != first) visit(second, counters[second]++, p);
      }
      next[begin / grain] = std::move(counters);
    });
  };
  for_each_tie([](int /*rank*/, Offset /*slot*/, Offset /*p*/) {});
  std::vector<Array<comm::Route::Place>> places(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    Offset total = 0;
    for (std::vector<Offset>& counters : next) total += std::exchange(counters[rank], total);
    system::resize_large(places[rank], total);
  }
  for_each_tie([&](int rank, Offset slot, Offset p) {
    places[rank][slot] = static_cast<comm::Route::Place>(p);
  });
  return places;
}

struct Triplets {
  Array<Index> rows;
  Array<Index> columns;
};

Triplets deliver(const comm::Route& delivery, const GivenEntries& given) {
  Triplets arrived;
  system::resize_large(arrived.rows, delivery.far_count());
  system::resize_large(arrived.columns, delivery.far_count());
  delivery.send<Index>(
      2,
      [&](Offset p, Index* entry) {
        entry[0] = given.row(p);
        entry[1] = given.column(p);
      },
      [&](Offset p, const Index* entry) {
        arrived.rows[p] = entry[0];
        arrived.columns[p] = entry[1];
      });
  return arrived;
}

/// Gives the triplets the indices of the cross. Returns those that they had.
Array<Index> renumber(Triplets& triplets, Offset n, RowRange own, int threads) {
  Array<Index> numbers(n, none);
  std::fill_n(numbers.begin() + own.first, own.count, 0);
  for (const Index i : triplets.rows) numbers[i] = 0;
  for (const Index j : triplets.columns) numbers[j] = 0;
  Array<Index> names;
  for (Index i = 0; i < n; ++i) {
    if (numbers[i] == none) continue;
    numbers[i] = static_cast<Index>(names.size());
    names.push_back(i);
  }
  parallel_for(threads, std::ssize(triplets.rows), entry_grain, [&](Offset p) {
    triplets.rows[p] = numbers[triplets.rows[p]];
    triplets.columns[p] = numbers[triplets.columns[p]];
  });
  return names;
}

/// Entries that come by rows are taken as CSR, which is quicker and may need no map.
Intake take_in_cross(Triplets triplets, Offset n, Triangle triangle, const Settings& settings) {
  SparsePattern pattern{Format::triplets, n, triplets.rows, triplets.columns, 0, triangle};
  Array<Offset> offsets;
  if (std::ranges::is_sorted(triplets.rows)) {
    offsets.resize(n + 1);
    parallel_for(settings.threads, n + 1, row_grain, [&](Offset i) {
      offsets[i] = std::ranges::lower_bound(triplets.rows, i) - triplets.rows.begin();
    });
    triplets.rows = Array<Index>();
    pattern.format = Format::csr;
    pattern.rows = offsets;
  }
  return take_in(pattern, !settings.regularization.signs.empty(), settings.threads);
}

std::pair<Cross, ValueMap> make_cross(const comm::Group& group, Partition rows, Triplets triplets,
                                      Triangle triangle, const Settings& settings) {
  const RowRange own{rows.starts[group.rank()], rows.count(group.rank())};
  Array<Index> names = renumber(triplets, rows.starts.back(), own, settings.threads);
  Intake intake = take_in_cross(std::move(triplets), std::ssize(names), triangle, settings);
  comm::Route::require_places(intake.pattern.size());
  const auto first = static_cast<Index>(std::ranges::lower_bound(names, own.first) - names.begin());
  const Array<Offset>& starts = intake.pattern.starts;
  Partition entries{group.all_gather(starts[first + own.count] - starts[first])};
  entries.starts.insert(entries.starts.begin(), 0);
  std::partial_sum(entries.starts.begin(), entries.starts.end(), entries.starts.begin());
  comm::Route owners(
      group, std::ssize(names), [&](Offset i) { return rows.address(names[i]); }, settings.threads);
  Cross cross{std::move(rows),
              std::move(entries),
              std::make_shared<const Pattern>(std::move(intake.pattern)),
              std::make_shared<const Array<Index>>(std::move(names)),
              first,
              static_cast<Index>(own.count),
              std::move(owners)};
  return {std::move(cross), std::move(intake.map)};
}

}  // namespace

Offset Input::bytes() const {
  const Pattern& pattern = *cross->pattern;
  return delivery.bytes() + cross->owners.bytes() +
         bytes_of(pattern.starts, pattern.columns, arrival.map->starts, arrival.map->sources,
                  *cross->names, arrival.shift);
}

Input deal_rows(const comm::Group& group, const SparsePattern& given, RowRange range,
                Overlap overlap, bool is_complex, const Settings& settings) {
  const std::vector<Claim> claims =
      group.all_gather(Claim{given.n, range, given.triangle, given.base});
  const SparsePattern shape = agree_on_shape(claims);
  check_shape(shape);
  settings.check_size(shape.n);
  Problem problem = conventions_of(shape, is_complex, settings);
  GivenEntries entries;
  group.agree([&] {
    require_host_memory("the analysis", bytes_per_row * static_cast<double>(shape.n));
    entries = GivenEntries(given, range, settings);
  });
  std::vector<RowRange> ranges;
  for (const Claim& claim : claims) ranges.push_back(claim.range);
  check_cover("A", ranges, shape.n, overlap);

  Partition rows = balance_rows(group, entries, shape, settings.threads);
  comm::Route delivery(group, entries_by_owner(entries, rows, settings.threads), settings.threads);
  Triplets arrived = deliver(delivery, entries);
  const Offset given_entries = std::exchange(entries, {}).size();
  auto [made, map] =
      make_cross(group, std::move(rows), std::move(arrived), shape.triangle, settings);
  const auto cross = std::make_shared<const Cross>(std::move(made));

  problem.pattern = cross->pattern;
  problem.map = identity_map(*cross->pattern);
  problem.part = Problem::Part{cross->n(), cross->names};
  Problem arrival = problem;
  arrival.map = std::make_shared<const ValueMap>(std::move(map));
  if (const Regularization& regularization = settings.regularization;
      !regularization.signs.empty()) {
    for (const Index i : *cross->names) {
      arrival.shift.push_back(regularization.signs[i] * regularization.size);
    }
  }
  return {range, given_entries, std::move(delivery), cross, std::move(arrival), std::move(problem)};
}

}  // namespace corbel::distributed
