#include <array>
#include <locale>

#include "io/files.hpp"

namespace corbel::test {
namespace {

using Write = Files;
using namespace std::complex_literals;

constexpr std::array names{"a.mtx", "a.mtx.gz", "a.npz", "a.NPY"};

template <class Matrix>
void expect_round_trip(const std::filesystem::path& folder, const Matrix& a, const Rows& rows) {
  for (const char* name : names) {
    write_matrix(folder / name, a);
    EXPECT_EQ(rows_of(read_file(folder / name).matrix), rows) << name;
  }
}

TEST_F(Write, KeepsEveryBitInEveryFormat) {
  expect_round_trip(folder_, SparseMatrix<double>{2, 3, {0, 0, 2}, {2, 0}, {1.0 / 3, 5e-324}},
                    {{0, 0, 0}, {5e-324, 0, 1.0 / 3}});
  expect_round_trip(folder_, SparseMatrix<std::complex<float>>{1, 1, {0, 1}, {0}, {{0.1F, 2}}},
                    {{Complex(0.1F, 2)}});
  expect_round_trip(folder_, DenseMatrix<float>{2, 1, {0.1F, 0}}, {{0.1F}, {0}});
  expect_round_trip(folder_, DenseMatrix<Complex>{2, 2, {1, 2i, 3, 1.7e308}},
                    {{1, 3}, {2i, 1.7e308}});
  expect_round_trip(folder_, SparseMatrix<double>{}, {});
}

TEST_F(Write, KeepsTheOrderOfManyChunks) {
  const auto a = model_problem<double>("convection3d-36");
  for (const char* name : {"a.mtx.gz", "a.npz"}) {
    write_matrix(folder_ / name, a);
    const auto b = read_matrix<double>(folder_ / name);
    EXPECT_TRUE(a.offsets == b.offsets && a.indices == b.indices && a.values == b.values) << name;
  }
}

TEST_F(Write, StatesOnlyAnExactSymmetry) {
  const auto text = [&](std::vector<Complex> values) {
    write_matrix(folder_ / "a.mtx",
                 SparseMatrix<Complex>{2, 2, {0, 2, 3}, {0, 1, 0}, std::move(values)});
    return bytes_of(folder_ / "a.mtx").substr(std::size("%%MatrixMarket matrix coordinate"));
  };
  EXPECT_EQ(text({1, 2i, 2i}), "complex symmetric\n2 2 2\n1 1 1 0\n2 1 0 2\n");
  EXPECT_EQ(text({1, {0, -2}, 2i}), "complex hermitian\n2 2 2\n1 1 1 0\n2 1 0 2\n");
  EXPECT_EQ(text({1i, {0, -2}, 2i}), "complex general\n2 2 3\n1 1 0 1\n1 2 0 -2\n2 1 0 2\n");
}

TEST_F(Write, IgnoresTheLocale) {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\1"; }
  };
  const std::locale usual = std::locale::global(std::locale(std::locale(), new Commas));
  write_matrix(folder_ / "a.mtx", DenseMatrix<double>{1, 1, {1234.5}});
  const auto a = read_dense<double>(folder_ / "a.mtx");
  std::locale::global(usual);
  EXPECT_EQ(bytes_of(folder_ / "a.mtx"), "%%MatrixMarket matrix array real general\n1 1\n1234.5\n");
  EXPECT_EQ(a.values, std::vector{1234.5});
}

TEST_F(Write, LeavesTheOldFileOnFailure) {
  const auto path = save("old", "a.npy");
  const auto writing = [&](const SparseMatrix<double>& a) {
    return [=] { write_matrix(path, a); };
  };
  expect_error(writing({2, 2, {0, 1}, {0}, {1}}), "needs 3 offsets");
  expect_error(writing({1, 1, {0, 1}, {-1}, {1}}), "column index -1");
  expect_error(writing({100'000, 2'000'000'000, std::vector<std::int64_t>(100'001)}),
               "PiB of memory", Status::out_of_memory);
  expect_error([&] { write_matrix(path, DenseMatrix<double>{2, 2, {1}}); }, "needs 4 values");
  expect_error([&] { check_writable(folder_ / "a.xls"); }, "should end in .mtx");
  expect_error([&] { check_writable(folder_ / "absent" / "a.mtx"); }, "folder does not exist");
  check_writable(folder_ / "b.mtx");
  EXPECT_EQ(bytes_of(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_), {}), 1);
}

}  // namespace
}  // namespace corbel::test
