#include <cmath>
#include <map>
#include <random>

#include <fmt/core.h>
#include <omp.h>

#include "io/files.hpp"

namespace corbel::test {
namespace {

using MatrixMarket = Files;
using namespace std::complex_literals;

std::string file(std::string_view kind, std::string_view body) {
  return fmt::format("%%MatrixMarket {}\n{}", kind, body);
}

std::string general(std::string_view body) { return file("matrix coordinate real general", body); }

TEST_F(MatrixMarket, ReadsEveryForm) {
  expect_read(general("2 3 3\n2 3 5\n1 1 1\n2 3 0.5\n"), {{1, 0, 0}, {0, 0, 5.5}});
  expect_read(general("0 0 0\n"), {});
  expect_read(file("matrix coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n"), {{0, 1}, {1, 1}});
  expect_read(file("matrix coordinate integer skew-symmetric", "2 2 1\n2 1 3\n"),
              {{0, -3}, {3, 0}});
  expect_read(file("matrix coordinate complex hermitian", "2 2 1\n1 2 0 3\n"), {{0, 3i}, {-3i, 0}});
  expect_read(file("matrix coordinate complex symmetric", "2 2 1\n2 1 0 3\n"), {{0, 3i}, {3i, 0}});
  expect_read(file("matrix array real general", "2 2\n1\n2\n3\n4\n"), {{1, 3}, {2, 4}});
  expect_read(file("matrix array real symmetric", "2 2\n1\n2\n3\n"), {{1, 2}, {2, 3}});
  expect_read(file("matrix array real skew-symmetric", "2 2\n7\n"), {{0, -7}, {7, 0}});
  expect_read(file("matrix array complex hermitian", "2 2\n1 0\n0 2\n3 0\n"), {{1, -2i}, {2i, 3}});
  expect_read(file("vector array real general", "2\n1\n2\n"), {{1}, {2}});
  expect_read(file("vector coordinate real general", "2 1\n2 8\n"), {{0}, {8}});
}

TEST_F(MatrixMarket, KeepsTheCommentsOfItsHeader) {
  const MatrixFile read = read_file(save(general("% a beam\r\n\n%\n1 1 1\n% not this\n1 1 2\n")));
  EXPECT_EQ(read.comments, (std::vector<std::string>{" a beam", ""}));
}

TEST_F(MatrixMarket, ReadsFilesAsPeopleSaveThem) {
  const Rows rows{{1.5, 0}, {0, -200}};
  const std::string clean = general("2 2 2\n1 1 1.5\n2 2 -2e2\n");
  const auto replacing = [&](char old, std::string_view with) {
    std::string text;
    for (const char& c : clean) text += c == old ? with : std::string_view(&c, 1);
    return text;
  };
  for (const char* end : {"\r\n", "\r", "\r\r\n", " \n\n", "\n % note\n"}) {
    expect_read(replacing('\n', end), rows);
  }
  for (const char* blank : {"\t", "   ", "\u00A0"}) expect_read(replacing(' ', blank), rows);
  expect_read("\xEF\xBB\xBF" + clean + "\x1A", rows);
  expect_read("\n% made by hand\n" + clean.substr(0, clean.size() - 1), rows);
  expect_read(file("MATRIX Coordinate REAL General", "2 2 2\n+1 1 +.15D+01\n2.0 2e0 -2.d2 % x\n"),
              rows);

  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  expect_read(utf16, rows);
}

TEST_F(MatrixMarket, KeepsExtremeValues) {
  const auto a =
      read_matrix<double>(save(general("1 4 4\n1 1 1e-999\n1 2 5e-324\n1 3 -Inf\n1 4 NaN\n")));
  ASSERT_EQ(a.values.size(), 4U);
  EXPECT_EQ(a.values[0], 0);
  EXPECT_EQ(a.values[1], std::numeric_limits<double>::denorm_min());
  EXPECT_EQ(a.values[2], -HUGE_VAL);
  EXPECT_TRUE(std::isnan(a.values[3]));
}

TEST_F(MatrixMarket, NamesTheLineOfEachFault) {
  expect_refused("", "the file is empty");
  expect_refused("2 2 1\n1 1 1\n", "line 1: '2 2 1' does not start a Matrix Market");
  expect_refused(file("matrix coordinate real", "1 1 0\n"), "line 1: the banner ends");
  expect_refused(file("matrix array pattern general", "1 1\n"), "line 1: an array has values");
  expect_refused(general("% only this\n"), "line 2: the file ends before its size line");
  expect_refused(general("2 -2 0\n"), "line 2: the size line");
  expect_refused(general("2 2 2\n1 1 1\n"),
                 "line 3: the file ends after at most 1 of the 2 entries");
  expect_refused(general("2 2 2\n1 1 1.000\n2 2"), "line 4: the entry '2 2' is incomplete");
  expect_refused(general("2 2 1\n1 1 1\n\n2 2 1\n"), "line 5: the file goes on");
  expect_refused(general("2 2 1\n1 1 1 0\n"), "line 3: the entry '1 1 1 0' has too many");
  expect_refused(general("2 2 1\n0 1 1\n"), "counts from 1");
  expect_refused(general("2 2 1\n1 3 1\n"), "line 3: column 3 is outside");
  expect_refused(general("2 2 1\n18446744073709551617 1 1\n"), "line 3: row 1.8");
  expect_refused(general("2 2 1\n1 1.5 1\n"), "line 3: '1.5' is not a column");
  expect_refused(general("2 2 1\n1 1 1,5\n"), "decimal point");
  expect_refused(general("2 2 1\n1 1 1e999\n"), "line 3: '1e999' is beyond the range");
  expect_error([&] { read_matrix<double>(folder_ / "absent.mtx"); },
               "absent.mtx: cannot be opened");
  expect_error([&] { read_matrix<double>(folder_); }, "is a folder");
}

TEST_F(MatrixMarket, NoticesACutInTheLastNumber) {
  const auto column = [](std::string_view first, std::string_view last) {
    std::string text = file("matrix array real general", fmt::format("9 1\n{}\n", first));
    for (int k = 0; k < 7; ++k) text += "2.500000e+01\n";
    return text.append(last);
  };
  const Rows rows(9, {25});
  expect_read(column("2.500000e+01", "2.500000e+01"), rows);
  expect_read(column("2.500000e+01", "25\n"), rows);
  expect_refused(column("2.500000e+01", "2.500000e+0"), "line 11: the last number is shorter");
  expect_warning(column("25.0000000", "25.00"), rows, "seems truncated");
}

TEST_F(MatrixMarket, NoticesAWrongSymmetry) {
  const std::string symmetric = "matrix coordinate real symmetric";
  expect_refused(file(symmetric, "2 3 0\n"), "mislabelled");
  expect_refused(file(symmetric, "2 2 2\n2 1 1\n1 2 5\n"), "both (2, 1) and (1, 2), with values");
  expect_refused(file("matrix coordinate real skew-symmetric", "1 1 1\n1 1 1\n"), "mislabelled");
  expect_warning(file(symmetric, "2 2 2\n2 1 1\n1 2 1\n"), {{0, 2}, {2, 0}}, "count TWICE");
  expect_warning(file(symmetric, "3 3 2\n2 1 1\n2 3 4\n"), {{0, 1, 0}, {1, 0, 4}, {0, 4, 0}},
                 "both triangles");
}

TEST_F(MatrixMarket, DisbelievesHeaders) {
  expect_refused(general("9 9 1000000000000\n1 1 1\n"),
                 "1 of the 1000000000000 entries (14.6 TiB)");
  expect_refused(general("9 9 1000000000000\n") + std::string(1 << 20, '\n'),
                 "line 2: the size line promises");
  expect_refused(general("3000000000 3000000000 1\n1 1 1\n"), "beyond the limit of 2147483647");
  expect_refused(file("matrix array real general", "9000000000 9000000000\n"), "beyond the limit");
  expect_refused(file("matrix array real general", "2000000000 2000000000\n1\n"), "truncated");
}

TEST_F(MatrixMarket, ConvertsOnlyWhatTheTypeCanHold) {
  EXPECT_EQ(read_matrix<float>(save(general("1 1 1\n1 1 0.1\n"))).values, std::vector{0.1F});
  expect_error([&] { read_matrix<float>(save(general("3 2 1\n3 2 1e39\n"))); },
               "entry (3, 2), of magnitude 1e+39, overflows single");
  const std::string complex = "matrix array complex general";
  EXPECT_EQ(read_dense<double>(save(file(complex, "1 1\n2 0\n"))).values, std::vector{2.0});
  expect_error([&] { read_dense<double>(save(file(complex, "2 1\n2 0\n2 1\n"))); },
               "entry (2, 1) has an imaginary part");
}

TEST_F(MatrixMarket, GivesTheSameSumsOnAnyNumberOfThreads) {
  constexpr int n = 5000;
  constexpr int entries = 140'000;
  std::mt19937 random(1);
  std::map<std::pair<int, int>, double> sums;
  std::string text =
      file("matrix coordinate real symmetric", fmt::format("{0} {0} {1}\n", n, entries));
  for (int k = 0; k < entries; ++k) {
    // The first columns are long enough to be sorted in another way, and have many duplicates.
    const auto i = static_cast<int>(random() % n);
    const auto j = static_cast<int>(random() % (k % 2 == 0 ? i + 1 : i % 8 + 1));
    const double value = static_cast<double>(random()) / 7;
    sums[{i, j}] += value;
    if (i != j) sums[{j, i}] += value;
    text += fmt::format("{} {} {}\n{}", i + 1, j + 1, value, k % 1000 == 0 ? "\n" : "");
  }
  const int usual_threads = omp_get_max_threads();
  for (const int threads : {1, 3}) {
    omp_set_num_threads(threads);
    const auto a = read_matrix<double>(save(text));
    ASSERT_EQ(a.values.size(), sums.size());
    std::int64_t p = 0;
    for (const auto& [position, sum] : sums) {
      ASSERT_TRUE(a.offsets[position.first] <= p && p < a.offsets[position.first + 1]);
      ASSERT_EQ(a.indices[p], position.second);
      ASSERT_EQ(a.values[p++], sum);
    }

    expect_refused(text.substr(0, text.size() / 2), "it is truncated");
    std::string spoilt = text;
    const std::size_t place = text.find('\n', text.size() / 2) - 1;
    spoilt[place] = spoilt[text.size() - 2] = 'x';
    const auto line =
        std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(place), '\n') + 1;
    expect_refused(spoilt, fmt::format("line {}: ", line));
  }
  omp_set_num_threads(usual_threads);
}

}  // namespace
}  // namespace corbel::test
