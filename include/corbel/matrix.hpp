// Views of the caller's matrices, in host or device memory, and simple matrices that own theirs.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

namespace corbel {

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// A view of 32- or 64-bit signed indices.
class IndexSpan {
 public:
  IndexSpan() = default;

  template <std::signed_integral I>
  IndexSpan(const I* data, std::int64_t size) : data_(data), size_(size), width_(sizeof(I)) {
    static_assert(sizeof(I) == 4 || sizeof(I) == 8, "indices have 32 or 64 bits");
  }

  /// From a vector, array or span.
  template <class Range>
  requires std::signed_integral<typename Range::value_type> IndexSpan(const Range& indices)
      : IndexSpan(indices.data(), static_cast<std::int64_t>(indices.size())) {}

  [[nodiscard]] const void* data() const { return data_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Bytes per index: 4 or 8.
  [[nodiscard]] int width() const { return width_; }

 private:
  const void* data_ = nullptr;
  std::int64_t size_ = 0;
  int width_ = 4;
};

enum class Format {
  csr,       ///< `rows` holds n + 1 offsets, `columns` an index per entry
  csc,       ///< `columns` holds n + 1 offsets, `rows` an index per entry
  triplets,  ///< both hold an index per entry
};

/// The entries that stand for the matrix. With `lower` or `upper` the matrix is symmetric or
/// Hermitian, and entries in the other triangle are ignored.
enum class Triangle { both, lower, upper };

/// Where the entries of an n x n matrix are. They may be in any order; duplicates are summed.
struct SparsePattern {
  Format format = Format::csr;
  std::int64_t n = 0;
  IndexSpan rows{};
  IndexSpan columns{};
  int base = 0;  ///< 0 or 1, for offsets and indices alike
  Triangle triangle = Triangle::both;
};

/// A square sparse matrix that the caller owns. Each array may be in host or device memory.
template <Scalar T>
struct SparseView {
  SparsePattern pattern;
  std::span<const T> values{};
};

/// A column-major matrix that the caller owns, in host or device memory.
template <class T>
struct DenseView {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t stride = rows;  ///< elements from one column to the next

  /// A template, because nvcc warns of a conversion from a type to itself.
  template <std::same_as<const T> Constant>
  operator DenseView<Constant>() const {
    return {data, rows, columns, stride};
  }
};

/// A sparse matrix of any shape in host memory: CSR, base 0, both triangles.
template <Scalar T>
struct SparseMatrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices{};
  std::vector<T> values{};
};

/// A column-major matrix in host memory, with no gaps between columns.
template <Scalar T>
struct DenseMatrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<T> values{};

  [[nodiscard]] DenseView<T> view() { return {values.data(), rows, columns, rows}; }
  [[nodiscard]] DenseView<const T> view() const { return {values.data(), rows, columns, rows}; }
};

}  // namespace corbel
