#include "io/files.hpp"

namespace corbel::test {
namespace {

using namespace std::complex_literals;

class Table : public Files {
 protected:
  Table() { part_ = FilePart::right_hand_sides; }
};

TEST_F(Table, ReadsColumnsAsProgramsAndPeopleWriteThem) {
  for (const char* text : {
           "1.5 2\n-3 40\n",
           "1.5,2\n-3,4D1",
           "\xEF\xBB\xBFload,wind\r\n1.5,2\r\n,\r\n-3,40\r\n",
           "Load case 1\n\n\"a, b\"\t\"c\"\n1.5\t2\n-3\t40\n",
           "# a b\n1.5 , 2, # first\n% second\n-3 , 40,\n",
           "sep=;\na;b\n1,5;2\n-3;40,0\n",
           "\"1,5\",\"2\"\n\"-3\",\"40\"\n",
           ",0,1\n0,1.5,2\n1,-3,40\n",
           "\"\",\"a\",\"b\"\n\"1\",1.5,2\n\"2\",-3,40\n",
           "\uFF11.\uFF15,2\n\u22123,40\u00A0\n",
       }) {
    expect_read(text, {{1.5, 2}, {-3, 40}});
  }
  expect_read("a,b\n1,2\n3,4\n", {{1, 2}, {3, 4}});
  expect_read("force\n1\n2\n", {{1}, {2}});
}

TEST_F(Table, ReadsComplexNumbers) {
  const Rows rows{{1.0 + 2i}, {-0.5i}};
  expect_read(" (1.0e+00+2.0e+00j)\n (0.0e+00-5.0e-01j)\n", rows);
  expect_read("1+2i\n-5e-1i\n", rows);
  expect_read("1 + 2im,\n0+-0.5j,\n", rows);
  expect_read("Re,Im\n1,2\n0,-0.5\n", rows);
}

TEST_F(Table, RefusesWhatIsMissingOrAmbiguous) {
  expect_refused("a,b\n", "no rows of numbers");
  expect_refused("1.0,2\n3\n", "line 2: '3' has 1 values, but line 1 has 2");
  expect_refused("a,b\n,2\n3,4\n", "line 2: column 1 is empty");
  expect_refused("1.0,,2\n", "line 1: column 2 is empty");
  expect_refused("#DIV/0!,2\n1,2\n", "line 1: '#DIV/0!' is not a number");
  expect_refused("NA\n1\n", "line 1: 'NA' is not a number");
  expect_refused("1\n(3)\n", "line 2: '(3)' is not a number");
  expect_refused("force\n1,5\n2,25\n", "line 2: a comma is ambiguous");
  expect_refused("1,5\n2,05\n", "line 2: a comma is ambiguous");
  expect_refused("7;2\n1,234;5\n", "line 2: a comma is ambiguous");
  expect_refused("1,5;2.5\n", "line 1: a comma is ambiguous");
}

TEST_F(Table, WarnsOfADoubtfulReading) {
  expect_warning("1,5\n2,25\n", {{1, 5}, {2, 25}}, "two columns of whole numbers");
  expect_warning("about 1.5\n2.5\n", {{2.5}}, "line 1: 'about 1.5' was taken for a heading");
}

TEST_F(Table, IsAMatrixOnlyByItsName) {
  EXPECT_EQ(read_matrix<double>(save("1 0\n0 2\n", "a.CSV")).values, (std::vector{1.0, 2.0}));
  expect_error([&] { read_dense<double>(save("2 1\n1\n2\n", "b.mtx")); }, "%%MatrixMarket");
}

}  // namespace
}  // namespace corbel::test
