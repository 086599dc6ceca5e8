// The conversion of a caller's pattern, against an ordered map of its entries.
#include "core/intake.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <gtest/gtest.h>

#include "core/intake_triangle.hpp"
#include "support/random.hpp"

namespace corbel::test {
namespace {

using Sources = std::map<std::pair<Index, Index>, std::vector<Offset>>;

Sources sources_of(const Intake& intake) {
  Sources sources;
  for (Index i = 0; i < intake.pattern.n; ++i) {
    EXPECT_TRUE(std::ranges::is_sorted(intake.pattern.row(i)));
    for (Offset p = intake.pattern.starts[i]; p < intake.pattern.starts[i + 1]; ++p) {
      const auto first = intake.map.sources.begin();
      sources[{i, intake.pattern.columns[p]}].assign(first + intake.map.starts[p],
                                                     first + intake.map.starts[p + 1]);
    }
  }
  EXPECT_EQ(std::ssize(sources), intake.pattern.size());
  return sources;
}

TEST(Intake, OrderedCsrNeedsNoMap) {
  const std::vector<std::int64_t> offsets{1, 3, 3, 4};
  const std::vector<int> columns{1, 3, 2};
  const Intake intake = take_in({Format::csr, 3, offsets, columns, 1}, false, 1);
  EXPECT_EQ(intake.pattern.starts, (Array<Offset>{0, 2, 2, 3}));
  EXPECT_EQ(intake.pattern.columns, (Array<Index>{0, 2, 1}));
  EXPECT_EQ(intake.map.given, 3);
  EXPECT_TRUE(intake.map.starts.empty() && intake.map.sources.empty());
}

TEST(Intake, ThreadsSumDuplicatesInTheCallersOrder) {
  constexpr Index n = 20'000;
  Random random(1);
  std::vector<int> rows;
  std::vector<int> columns;
  Sources expected;
  for (Offset p = 0; p < 150'000; ++p) {
    const Index i = rows.emplace_back(random.below(n));
    const Index j = columns.emplace_back((i + n - 3 + random.below(7)) % n);
    if (i >= j) expected[{i, j}].push_back(2 * p);
    if (i > j) expected[{j, i}].push_back(2 * p + 1);
  }
  const SparsePattern given{Format::triplets, n, rows, columns, 0, Triangle::lower};
  EXPECT_TRUE(sources_of(take_in(given, false, 1)) == expected);
  for (Index i = 0; i < n; ++i) expected.try_emplace({i, i});
  EXPECT_TRUE(sources_of(take_in(given, true, 3)) == expected);
}

/// Lines that end at the diagonal or start there: a band, with gaps and a few far entries.
struct SortedLines {
  std::vector<std::int64_t> offsets{1};
  std::vector<int> indices;
  std::vector<int> lines;

  SortedLines(Index n, bool end_at_diagonal) {
    Random random(2);
    for (Index line = 0; line < n; ++line) {
      std::set<Index> chosen;
      for (Index k = random.below(24); k > 0; --k) {
        const Index distance = random.below(line % 300 == 0 ? n : 40);
        chosen.insert(std::clamp(end_at_diagonal ? line - distance : line + distance, 0, n - 1));
      }
      for (const Index index : chosen) indices.push_back(index + 1);
      lines.resize(indices.size(), line + 1);
      offsets.push_back(std::ssize(indices) + 1);
    }
  }
};

void expect_same(const Intake& a, const Intake& b) {
  EXPECT_TRUE(a.pattern.starts == b.pattern.starts && a.pattern.columns == b.pattern.columns);
  EXPECT_TRUE(a.map.starts == b.map.starts && a.map.sources == b.map.sources);
}

TEST(Intake, ACompressedTriangleGivesWhatItsTripletsGive) {
  constexpr Index n = 21'000;
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    SortedLines r(n, triangle == Triangle::lower);
    const SparsePattern csr{Format::csr, n, r.offsets, r.indices, 1, triangle};
    const SparsePattern triplets{Format::triplets, n, r.lines, r.indices, 1, triangle};
    ASSERT_TRUE(mirror_if_ordered(csr, false, 3));
    expect_same(take_in(csr, false, 3), take_in(triplets, false, 1));
    expect_same(take_in(csr, true, 3), take_in(triplets, true, 1));
    for (const Offset place : {r.offsets[n / 2] - 1, r.offsets[n / 2] - 2}) {
      for (const int stray : {1, n}) {
        const int kept = std::exchange(r.indices[place], stray);
        expect_same(take_in(csr, false, 2), take_in(triplets, false, 1));
        r.indices[place] = kept;
      }
    }

    const SortedLines c(n, triangle == Triangle::upper);
    expect_same(take_in({Format::csc, n, c.indices, c.offsets, 1, triangle}, false, 3),
                take_in({Format::triplets, n, c.indices, c.lines, 1, triangle}, false, 1));
  }
}

TEST(Intake, ThreadsNameTheFirstFault) {
  std::vector<int> indices(300'000, 0);
  indices[70'000] = indices[140'000] = indices[299'999] = 9;
  try {
    take_in({Format::triplets, 5, indices, indices}, false, 3);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const InputError& error) {
    EXPECT_TRUE(std::string_view(error.what()).starts_with("triplet 70000 ")) << error.what();
  }
}

}  // namespace
}  // namespace corbel::test
