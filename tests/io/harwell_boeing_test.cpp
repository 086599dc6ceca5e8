#include <fmt/core.h>

#include "io/files.hpp"

namespace corbel::test {
namespace {

using HarwellBoeing = Files;
using namespace std::complex_literals;

/// A 2 x 2 diagonal matrix with these values.
std::string diagonal(std::string_view format, std::string_view values) {
  return fmt::format("title\n 3 1 1 1\nRUA 2 2 2 0\n(3I2) (2I1) {}\n 1 2 3\n12\n{}", format,
                     values);
}

TEST_F(HarwellBoeing, ReadsEveryType) {
  const auto lower = [](std::string_view type, std::string_view values) {
    return fmt::format("\n 3 1 1 1\n{} 2 2 1 0\n(3I2) (1I2) (2F4.1)\n 1 2 2\n 2\n{}\n", type,
                       values);
  };
  expect_read(lower("RUA", " 3.0"), {{0, 0}, {3, 0}});
  expect_read(lower("rsa", " 3.0"), {{0, 3}, {3, 0}});
  expect_read(lower("RZA", " 3.0"), {{0, -3}, {3, 0}});
  expect_read(lower("CHA", " 0.0 3.0"), {{0, -3i}, {3i, 0}});
  expect_read(lower("PSA", ""), {{0, 1}, {1, 0}});
  expect_read("t\r\n3 1 1 1\r\nira 1 2 1\r\n(3I2) (1I2) (1I3)\r\n 1 1 2\r\n 1\r\n -7\r\n",
              {{0, -7}});
}

TEST_F(HarwellBoeing, KeepsItsTitleAsAComment) {
  const std::string titled = diagonal("(2F4.1)", " 1.0 2.0\n");
  EXPECT_EQ(read_file(save(titled)).comments, std::vector<std::string>{"title"});
  EXPECT_TRUE(read_file(save(titled.substr(titled.find('\n')))).comments.empty());
}

TEST_F(HarwellBoeing, FollowsFortranFormats) {
  const Rows rows{{1.5, 0}, {0, -20}};
  expect_read(diagonal("(2D8.2)", "0.15D+01-.20D+02\n"), rows);
  expect_read(diagonal("(1P,2(1X,ES9.2E2))", "  1.50E+00 -2.00E+01"), rows);
  expect_read(diagonal("(2E9.2)", " 0.15E 01-0.20E 02\n"), rows);
  expect_read(diagonal("(1P2F6.1)", "  15.0-200.0\n"), rows);
  expect_read(diagonal("(E20.12)", "1.5\n\n-20.\n"), rows);
  expect_read(diagonal("(2E25.16)", "1.5E+00\t-2.0E+01\n"), rows);
  expect_read(diagonal("(2E9.2)", " 1.00-100 1.00+100\n"), {{1e-100, 0}, {0, 1e100}});
}

TEST_F(HarwellBoeing, SumsElements) {
  expect_read(
      "t\n3 1 1 1\nrse 3 2 4 6\n(3I2) (4I2) (6F3.0)\n 1 3 5\n 1 2 3 2\n 1. 2. 3. 4. 5. 6.\n",
      {{1, 2, 0}, {2, 9, 5}, {0, 5, 4}});
  expect_read("t\n3 1 1 1\nrue 2 1 2 4\n(2I2) (2I2) (4F3.0)\n 1 3\n 2 1\n 1. 2. 3. 4.\n",
              {{4, 2}, {3, 1}});
  expect_read("t\n2 1 1 0\npse 2 2 3 0\n(3I2) (3I2)\n 1 3 4\n 1 2 2\n", {{1, 1}, {1, 1}});
}

TEST_F(HarwellBoeing, GivesItsRightHandSides) {
  const auto with = [](std::string_view header, std::string_view data) {
    return fmt::format(
        "t\n4 1 1 1 1\nRUA 2 2 1 0\n(3I2) (2I2) (F3.0) (4F3.0)\n{}\n 1 2 2\n 1\n 9.\n{}", header,
        data);
  };
  const std::string full = with("FNN 2 0", " 1. 2. 3. 4.\n");
  expect_read(full, {{9, 0}, {0, 0}});
  part_ = FilePart::right_hand_sides;
  expect_read(full, {{1, 3}, {2, 4}});
  expect_read(with("MNN 1 1", " 1 2\n 2\n 5.\n"), {{0}, {5}});
}

TEST_F(HarwellBoeing, NamesTheLineOfEachFault) {
  expect_refused(diagonal("(2E9.2)", ""), "line 6: the file ends within the 2 values");
  expect_refused(diagonal("(2E9.2)", " 1.50E+00 2.00E+0"), "line 7: the file ends within");
  expect_refused(diagonal("(2E9.2)", " 1.50E+00\n"), "line 7: there should be 2 values");
  expect_refused(diagonal("(2E9.2)", " 1.50E+00      150\n"), "line 7: '150' is ambiguous");
  expect_refused(diagonal("(2E9.2)", " 1.50E+00 ********\n"), "line 7: '********' is not a number");
  expect_refused(diagonal("(2A9)", " 1. 2.\n"), "line 4: '(2A9)' is not a format");
  expect_refused(diagonal("", " 1. 2.\n"), "line 4: the header should give 3 formats");
  const std::string pattern = "t\n2 1 1 0\n{} 2 2 {} 0\n(3I2) (2I2)\n{}\n{}\n";
  const auto file = [&](const char* type, const char* entries, const char* starts,
                        const char* rows) {
    return fmt::format(fmt::runtime(pattern), type, entries, starts, rows);
  };
  expect_refused(file("PUA", "2", " 1 3 2", " 1 2"), "line 5: the pointers");
  expect_refused(file("PUA", "2", " 1 2 3", " 1 3"), "line 6: the row indices should be");
  expect_refused(file("PUA", "999999999999", " 1 2 3", " 1 2"), "end at 1000000000000");
  expect_refused(file("PSA", "2", " 1 2 3", " 2 1"), "mislabelled");
}

}  // namespace
}  // namespace corbel::test
