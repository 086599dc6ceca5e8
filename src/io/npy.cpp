#include "io/npy.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include <fmt/core.h>

#include "core/parallel.hpp"
#include "core/system.hpp"
#include "io/text.hpp"

namespace corbel::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr auto absent = std::string_view::npos;
/// The magic string and the version.
constexpr std::size_t preamble_bytes = 8;
constexpr Offset elements_per_chunk = 1 << 16;

/// Removes the preamble and the dictionary from `bytes`, and returns the dictionary.
std::string_view take_dictionary(std::string_view& bytes) {
  if (!is_npy(bytes)) throw InputError("this is not a NumPy array");
  const std::size_t length_bytes = bytes.size() > preamble_bytes && bytes[6] == 1 ? 2 : 4;
  const std::size_t start = preamble_bytes + length_bytes;
  std::size_t length = 0;
  if (bytes.size() >= start) std::memcpy(&length, bytes.data() + preamble_bytes, length_bytes);
  if (bytes.size() < start + length) {
    throw InputError("the array ends within its header: the file is truncated");
  }
  const std::string_view dictionary = bytes.substr(start, length);
  bytes.remove_prefix(start + length);
  return dictionary;
}

[[noreturn]] void fail_on_key(std::string_view key) {
  throw InputError(fmt::format("the array's header is damaged: it has no valid '{}'", key));
}

/// The dictionary from the value of `key` on.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == absent) fail_on_key(key);
  return trim(dictionary.substr(colon + 1));
}

std::vector<Offset> parse_shape(std::string_view value) {
  const std::size_t end = value.find(')');
  if (!value.starts_with('(') || end == absent) fail_on_key("shape");
  std::string list(value.substr(1, end - 1));
  // Python 2 puts an L after long integers.
  std::ranges::replace_if(
      list, [](char c) { return c == ',' || c == 'L'; }, ' ');
  std::vector<Offset> shape;
  for (const std::string_view word : split_words(list)) {
    shape.push_back(parse_integer(word).value_or(-1));
    if (shape.back() < 0) fail_on_key("shape");
  }
  return shape;
}

double from_half_precision(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10U & 0x1FU);
  const auto fraction = static_cast<double>(bits & 0x3FFU);
  double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 0x1F) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

}  // namespace

NpyArray::NpyArray(std::string_view bytes) {
  const std::string_view dictionary = take_dictionary(bytes);
  data_ = bytes;
  parse_type(value_of(dictionary, "descr"));
  const std::string_view order = value_of(dictionary, "fortran_order");
  column_major_ = order.starts_with("True");
  if (!column_major_ && !order.starts_with("False")) fail_on_key("fortran_order");
  shape_ = parse_shape(value_of(dictionary, "shape"));

  // Empty axes aside, so that no partial product of the extents can wrap around.
  double elements = 1;
  for (const Offset extent : shape_) elements *= static_cast<double>(std::max<Offset>(extent, 1));
  const bool empty = std::ranges::find(shape_, 0) != shape_.end();
  const double needed = elements * static_cast<double>(element_bytes_);
  if (empty && elements > std::numeric_limits<Index>::max()) fail_on_key("shape");
  if ((empty ? 0 : needed) != static_cast<double>(data_.size())) {
    throw InputError(fmt::format(
        "the array's header promises {:.0f} bytes ({}), but {} follow it: the file is {}",
        empty ? 0 : needed, system::format_bytes(empty ? 0 : needed), data_.size(),
        needed > static_cast<double>(data_.size()) ? "truncated, or its header is wrong"
                                                   : "damaged, or holds several arrays"));
  }
  size_ = empty ? 0 : static_cast<Offset>(elements);
}

void NpyArray::parse_type(std::string_view type) {
  constexpr Offset longest_text = 1 << 20;
  if (!type.empty()) type = type.substr(1, type.find(type.front(), 1) - 1);
  const std::string_view whole = type;
  big_endian_ = type.starts_with('>');
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  for (const std::string_view known : {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2",
                                       "f4", "f8", "c8", "c16", "S", "U"}) {
    if (type != known && !(known.size() == 1 && type.starts_with(known))) continue;
    const Offset size = parse_integer(type.substr(1)).value_or(0);
    if (size < 1 || size > longest_text) break;
    kind_ = type.front();
    word_bytes_ = static_cast<int>(is_complex() ? size / 2 : size);
    if (is_text()) word_bytes_ = kind_ == 'U' ? 4 : 1;
    element_bytes_ = is_text() ? size * word_bytes_ : size;
    return;
  }
  throw InputError(fmt::format(
      "the array's type, {}, is not supported; save a dense array as float64 or complex128, and a "
      "sparse matrix with scipy.sparse.save_npz",
      quote(whole)));
}

Offset NpyArray::stride(std::size_t axis) const {
  Offset stride = 1;
  for (std::size_t other = 0; other < shape_.size(); ++other) {
    if (column_major_ ? other < axis : other > axis) stride *= shape_[other];
  }
  return stride;
}

std::uint64_t NpyArray::word(Offset k) const {
  const char* const place = data_.data() + k * word_bytes_;
  std::uint64_t bits = 0;
  // Copies of constant size are single loads.
  if (word_bytes_ == 8) {
    std::memcpy(&bits, place, 8);
  } else if (word_bytes_ == 4) {
    std::memcpy(&bits, place, 4);
  } else {
    std::memcpy(&bits, place, word_bytes_);
  }
  return big_endian_ ? __builtin_bswap64(bits) >> (64 - 8 * word_bytes_) : bits;
}

Offset NpyArray::integer(Offset k) const {
  const int unused_bits = kind_ == 'i' ? 64 - 8 * word_bytes_ : 0;
  return static_cast<Offset>(word(k) << unused_bits) >> unused_bits;
}

double NpyArray::real(Offset k) const {
  if (kind_ == 'i') return static_cast<double>(integer(k));
  const std::uint64_t bits = word(k);
  if (kind_ == 'u' || kind_ == 'b') return static_cast<double>(bits);
  if (word_bytes_ == 2) return from_half_precision(bits);
  if (word_bytes_ == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

void NpyArray::copy_number(Offset k, double* place) const {
  place[0] = real(is_complex() ? 2 * k : k);
  if (is_complex()) place[1] = real(2 * k + 1);
}

std::string NpyArray::text() const {
  std::string result;
  for (Offset k = 0; k * word_bytes_ < std::ssize(data_) && word(k) != 0; ++k) {
    result += static_cast<char>(word(k));
  }
  return result;
}

Contents parse_npy(std::string_view bytes) {
  const NpyArray array(bytes);
  const std::vector<Offset>& shape = array.shape();
  if (array.is_text()) throw InputError("the array holds text, not numbers");
  if (shape.size() > 2) {
    throw InputError(fmt::format("the array has {} axes; a matrix has one or two", shape.size()));
  }
  Contents contents{.rows = shape.empty() ? 1 : shape[0],
                    .columns = shape.size() < 2 ? 1 : shape[1],
                    .complex = array.is_complex(),
                    .dense = true};
  check_size(contents, static_cast<double>(array.size()));
  resize(contents, array.size());
  const Offset down = array.stride(0);
  const Offset across = array.stride(1);
  parallel_for(omp_get_max_threads(), array.size(), elements_per_chunk, [&](Offset k) {
    array.copy_number(k % contents.rows * down + k / contents.rows * across,
                      &contents.values[k * contents.numbers_per_value()]);
  });
  return contents;
}

std::string npy_header(std::string_view type, std::span<const Offset> shape) {
  constexpr std::size_t alignment = 64;
  std::string extents;
  for (const Offset extent : shape) extents += fmt::format("{},", extent);
  std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}",
                                       type, shape.size() > 1 ? "True" : "False", extents);
  while ((preamble_bytes + 2 + dictionary.size() + 1) % alignment != 0) dictionary += ' ';
  dictionary += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dictionary.size() % 256),
                                       static_cast<char>(dictionary.size() / 256)};
  return "\x93NUMPY" + version_and_length + dictionary;
}

}  // namespace corbel::io
