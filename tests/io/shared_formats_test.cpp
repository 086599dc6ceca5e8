// Public files as their writers saved them, against the figures of their manifest.
#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "io/files.hpp"
#include "support/shared.hpp"

namespace corbel::test {
namespace {

using Record = std::map<std::string, std::string>;

std::vector<Record> read_manifest(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string header;
  std::getline(file, header);
  std::vector<Record> records;
  for (std::string line; std::getline(file, line);) {
    std::istringstream names(header);
    std::istringstream cells(line);
    Record& record = records.emplace_back();
    for (std::string name; std::getline(names, name, '\t');)
      std::getline(cells, record[name], '\t');
  }
  return records;
}

void expect_figures(const SparseMatrix<Complex>& a, const Record& record) {
  EXPECT_EQ(std::to_string(a.rows) + 'x' + std::to_string(a.columns), record.at("shape"));
  const auto zeros = std::ranges::count(a.values, Complex(0));
  EXPECT_EQ(std::ssize(a.values) - zeros, std::stol(record.at("nnz_expanded_without_zeros")));
  if (!record.at("header").starts_with("array")) {
    EXPECT_EQ(std::ssize(a.values), std::stol(record.at("nnz_expanded")));
  }
  Complex sum = 0;
  double magnitudes = 0;
  for (const Complex value : a.values) {
    sum += value;
    magnitudes += std::abs(value);
  }
  const double expected = std::stod(record.at("sum_abs"));
  ASSERT_EQ(std::isnan(magnitudes), std::isnan(expected));
  if (std::isnan(expected)) return;
  EXPECT_NEAR(magnitudes, expected, 1e-12 * expected);
  EXPECT_NEAR(sum.real(), std::stod(record.at("sum_real")), 1e-12 * expected);
  EXPECT_NEAR(sum.imag(), std::stod(record.at("sum_imag")), 1e-12 * expected);
}

TEST(SharedFormats, GiveTheFiguresOfTheManifest) {
  CORBEL_SKIP_WITHOUT_SHARED();
  const std::filesystem::path folder = shared_directory() / "formats";
  const std::vector<Record> records = read_manifest(folder / "MANIFEST.tsv");
  ASSERT_FALSE(records.empty());
  for (const Record& record : records) {
    SCOPED_TRACE(record.at("file"));
    const auto read = [&] { return read_matrix<Complex>(folder / record.at("file")); };
    if (record.at("peculiar").find("MISLABELLED") == std::string::npos) {
      expect_figures(read(), record);
    } else {
      expect_error(read, "mislabelled");
    }
  }
}

}  // namespace
}  // namespace corbel::test
