// The conversion of a caller's pattern, against an ordered map of its entries.
#include "core/intake.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <map>
#include <vector>

#include <gtest/gtest.h>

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
