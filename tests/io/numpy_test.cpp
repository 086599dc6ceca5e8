#include <algorithm>

#include <fmt/core.h>

#include "io/archive.hpp"
#include "io/files.hpp"

namespace corbel::test {
namespace {

using Numpy = Files;
using namespace std::complex_literals;

/// A .npy file, laid out by hand.
template <class T>
std::string npy(std::string_view type, std::string_view shape, std::vector<T> values,
                bool column_major = false) {
  const std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                  column_major ? "True" : "False", shape);
  std::string bytes = "\x93NUMPY";
  bytes += {1, 0, static_cast<char>(dictionary.size()), 0};
  bytes += dictionary;
  for (const T& value : values) {
    const char* const first = reinterpret_cast<const char*>(&value);
    bytes.append(first, sizeof(T));
    if (type.starts_with('>')) std::reverse(bytes.end() - sizeof(T), bytes.end());
  }
  return bytes;
}

std::string integers(std::vector<int> values) {
  return npy("<i4", fmt::format("{},", values.size()), values);
}

std::string reals(std::string_view shape, std::vector<double> values) {
  return npy("<f8", shape, std::move(values));
}

using Arrays = std::vector<std::pair<std::string, std::string>>;

std::string npz(const Arrays& arrays) {
  std::vector<io::ZipSource> sources;
  for (const auto& [name, bytes] : arrays) sources.push_back({name + ".npy", bytes, {}});
  std::string archive;
  io::zip(sources, [&](std::string_view bytes) { archive += bytes; });
  return archive;
}

/// Of a 2 x 4 matrix.
std::string sparse(std::string_view format, Arrays arrays) {
  arrays.emplace_back("format", npy("|S3", "", std::vector(format.begin(), format.end())));
  arrays.emplace_back("shape", integers({2, 4}));
  return npz(arrays);
}

std::string compressed(std::string_view format, std::vector<int> starts, std::vector<int> indices,
                       std::string data = reals("3,", {1, 2, 3})) {
  return sparse(format, {{"indptr", integers(std::move(starts))},
                         {"indices", integers(std::move(indices))},
                         {"data", std::move(data)}});
}

TEST_F(Numpy, ReadsEveryTypeAndOrder) {
  expect_read(reals("2, 3", {1, 2, 3, 4, 5, 6}), {{1, 2, 3}, {4, 5, 6}});
  expect_read(npy<float>("<f4", "2L, 3L", {1, 2, 3, 4, 5, 6}, true), {{1, 3, 5}, {2, 4, 6}});
  expect_read(npy<double>(">f8", "2,", {0.1, -2}), {{0.1}, {-2}});
  expect_read(npy<std::int16_t>(">i2", "2,", {-300, 2}), {{-300}, {2}});
  expect_read(npy<std::uint8_t>("|u1", "", {200}), {{200}});
  expect_read(npy<std::uint16_t>("<f2", "2,", {0xC100, 1}), {{-2.5}, {0x1p-24}});
  expect_read(npy<float>(">c8", "1,", {1, 2}), {{1.0 + 2i}});
  expect_read(reals("0, 3", {}), {});
  expect_read(npz({{"arr_0", reals("2,", {1, 2})}}), {{1}, {2}});
}

TEST_F(Numpy, ReadsEverySparseFormat) {
  const Rows rows{{1, 0, 0, 2}, {0, 3, 0, 0}};
  expect_read(compressed("csr", {0, 2, 3}, {0, 3, 1}), rows);
  expect_read(compressed("csc", {0, 1, 2, 2, 3}, {0, 1, 0}, reals("3,", {1, 3, 2})), rows);
  expect_read(compressed("bsr", {0, 2}, {1, 0}, reals("2, 2, 2", {0, 2, 0, 0, 1, 0, 0, 3})), rows);
  const std::string data = reals("3,", {3, 2, 1});
  expect_read(
      sparse("coo", {{"row", integers({1, 0, 0})}, {"col", integers({1, 3, 0})}, {"data", data}}),
      rows);
  expect_read(
      sparse("coo", {{"coords", npy<int>("<i4", "2, 3", {1, 0, 0, 1, 3, 0})}, {"data", data}}),
      rows);
  expect_read(sparse("dia", {{"offsets", integers({0, 3})},
                             {"data", reals("2, 4", {1, 3, 9, 9, 9, 9, 9, 2})}}),
              rows);
}

TEST_F(Numpy, RefusesWhatIsNoMatrix) {
  expect_refused(reals("3,", {1, 2}), "promises 24 bytes");
  expect_refused(reals("4294967296, 4294967296", {}), "(128.0 EiB)");
  expect_refused(reals("1,", {1, 2}), "several arrays");
  expect_refused(reals("1,", {1}).substr(0, 20), "truncated");
  expect_refused(reals("1, 1, 1", {1}), "3 axes");
  expect_refused(npy<double>("|O", "", {1}), "'|O', is not supported");
  expect_refused(npz({{"a", reals("", {1})}, {"b", reals("", {1})}}), "exactly one dense array");
  expect_refused(compressed("csr", {0, 3, 2}, {0, 3, 1}), "indptr[2] is 2");
  expect_refused(compressed("csr", {0, 2, 3}, {0, 4, 1}), "indices[1] is 4");
  expect_refused(compressed("csr", {0, 3}, {0, 3, 1}), "'indptr' has length 2");
  expect_refused(compressed("lil", {0, 2, 3}, {0, 3, 1}), "'lil'");
  expect_refused(compressed("csr", {0, 2, 3}, {0, 3, 1}).substr(0, 300), "truncated or damaged");
}

}  // namespace
}  // namespace corbel::test
