// Scratch files, and checks of what reading them gives.
#pragma once

#include <corbel/error.hpp>
#include <corbel/io.hpp>

#include <cstdlib>
#include <fstream>
#include <iterator>

#include <gtest/gtest.h>

namespace corbel::test {

using Complex = std::complex<double>;
/// A matrix, row by row.
using Rows = std::vector<std::vector<Complex>>;

inline Rows rows_of(AnyMatrix matrix) {
  const DenseMatrix<Complex> a = corbel::to_dense<Complex>(std::move(matrix));
  Rows rows(a.rows);
  for (std::size_t k = 0; k < a.values.size(); ++k) rows[k % rows.size()].push_back(a.values[k]);
  return rows;
}

inline std::string bytes_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Expects `work` to throw an error of this status whose message holds `fragment`.
template <class Work>
void expect_error(const Work& work, std::string_view fragment,
                  Status status = Status::invalid_input) {
  try {
    work();
    ADD_FAILURE() << "no error; expected: " << fragment;
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), status) << error.what();
    EXPECT_NE(std::string_view(error.what()).find(fragment), std::string_view::npos)
        << error.what() << "\nexpected: " << fragment;
  }
}

class Files : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "corbel-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder_ = name;
  }

  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::filesystem::path save(std::string_view bytes,
                                           const char* name = "input") const {
    std::ofstream(folder_ / name, std::ios::binary) << bytes;
    return folder_ / name;
  }

  void expect_read(std::string_view bytes, const Rows& rows) const {
    SCOPED_TRACE(bytes.substr(0, 200));
    const MatrixFile file = read_file(save(bytes), part_);
    EXPECT_EQ(rows_of(file.matrix), rows);
    EXPECT_EQ(file.warnings, std::vector<std::string>{});
  }

  void expect_warning(std::string_view bytes, const Rows& rows, std::string_view fragment) const {
    const MatrixFile file = read_file(save(bytes), part_);
    EXPECT_EQ(rows_of(file.matrix), rows);
    ASSERT_EQ(file.warnings.size(), 1U) << bytes;
    EXPECT_NE(file.warnings[0].find(fragment), std::string::npos) << file.warnings[0];
  }

  void expect_refused(std::string_view bytes, std::string_view fragment,
                      Status status = Status::invalid_input) const {
    SCOPED_TRACE(bytes.substr(0, 200));
    expect_error([&] { read_file(save(bytes), part_); }, fragment, status);
  }

  std::filesystem::path folder_;
  FilePart part_ = FilePart::matrix;
};

}  // namespace corbel::test
