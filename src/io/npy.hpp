// NumPy's .npy format: a short Python dictionary, then the elements of one array.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/contents.hpp"

namespace corbel::io {

inline bool is_npy(std::string_view bytes) { return bytes.starts_with("\x93NUMPY"); }

/// A view of the array in a .npy file, in either byte order.
class NpyArray {
 public:
  explicit NpyArray(std::string_view bytes);

  [[nodiscard]] const std::vector<Offset>& shape() const { return shape_; }
  [[nodiscard]] Offset size() const { return size_; }
  [[nodiscard]] bool is_integer() const { return kind_ == 'i' || kind_ == 'u'; }
  [[nodiscard]] bool is_complex() const { return kind_ == 'c'; }
  [[nodiscard]] bool is_text() const { return kind_ == 'S' || kind_ == 'U'; }

  /// The elements from one index to the next along an axis.
  [[nodiscard]] Offset stride(std::size_t axis) const;
  /// Element k, in the order of storage, of an array of integers.
  [[nodiscard]] Offset integer(Offset k) const;
  /// Stores element k of an array of numbers as one double, or two if it is complex.
  void copy_number(Offset k, double* place) const;
  /// Of an array that holds one ASCII string.
  [[nodiscard]] std::string text() const;

 private:
  void parse_type(std::string_view type);
  [[nodiscard]] std::uint64_t word(Offset k) const;
  [[nodiscard]] double real(Offset k) const;

  std::string_view data_;
  std::vector<Offset> shape_;
  Offset size_ = 1;
  bool column_major_ = false;
  bool big_endian_ = false;
  char kind_ = 'f';
  int word_bytes_ = 0;  ///< of a real number, half a complex one, or a character
  Offset element_bytes_ = 0;
};

/// A dense matrix of an array of numbers with at most two axes. One axis makes a column.
Contents parse_npy(std::string_view bytes);

/// What goes before column-major data of a type such as "<f8".
std::string npy_header(std::string_view type, std::span<const Offset> shape);

}  // namespace corbel::io
