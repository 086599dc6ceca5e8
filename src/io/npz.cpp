#include "io/npz.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/parallel.hpp"
#include "io/npy.hpp"
#include "io/text.hpp"

namespace corbel::io {
namespace {

constexpr Offset rows_per_chunk = 4096;

/// The arrays that scipy.sparse.save_npz writes, in any of its five formats.
class SparseParser {
 public:
  explicit SparseParser(std::span<const ZipMember> members)
      : members_(members), data_(array("data")) {}

  Contents parse() && {
    const NpyArray shape = integers("shape", 1);
    if (shape.size() != 2 || shape.integer(0) < 0 || shape.integer(1) < 0) {
      throw InputError("'shape' should hold the numbers of rows and columns of a matrix");
    }
    if (data_.is_text()) throw InputError("'data' holds text, not numbers");
    contents_ = {
        .rows = shape.integer(0), .columns = shape.integer(1), .complex = data_.is_complex()};
    check_size(contents_, static_cast<double>(data_.size()));
    resize(contents_, data_.size());

    const NpyArray name = array("format");
    const std::string format = name.is_text() ? name.text() : "";
    if (format == "csr" || format == "csc" || format == "bsr") {
      read_compressed(format);
    } else if (format == "coo") {
      read_coordinates();
    } else if (format == "dia") {
      read_diagonals();
    } else {
      throw InputError(fmt::format("the sparse format {} is not one of csr, csc, bsr, coo and dia",
                                   quote(format)));
    }
    return std::move(contents_);
  }

 private:
  [[nodiscard]] const ZipMember* find(std::string_view name) const {
    const auto member = std::ranges::find(members_, std::string(name) + ".npy", &ZipMember::name);
    return member == members_.end() ? nullptr : &*member;
  }

  [[nodiscard]] NpyArray array(std::string_view name) const {
    const ZipMember* const member = find(name);
    if (member == nullptr) {
      throw InputError(
          fmt::format("there is no array '{}'; the file should be one sparse matrix from "
                      "scipy.sparse.save_npz, or hold exactly one dense array",
                      name));
    }
    try {
      return NpyArray(view(member->bytes));
    } catch (const InputError& error) {
      throw InputError(fmt::format("'{}': {}", name, error.what()));
    }
  }

  [[nodiscard]] NpyArray integers(std::string_view name, std::size_t axes) const {
    NpyArray result = array(name);
    if (!result.is_integer()) throw InputError(fmt::format("'{}' should hold integers", name));
    require_axes(name, result, axes);
    return result;
  }

  static void require_axes(std::string_view name, const NpyArray& given, std::size_t axes) {
    if (given.shape().size() == axes) return;
    throw InputError(
        fmt::format("'{}' has {} axes instead of {}", name, given.shape().size(), axes));
  }

  static void require_length(std::string_view name, Offset length, Offset expected) {
    if (length == expected) return;
    throw InputError(fmt::format("'{}' has length {}, but the other arrays call for {}", name,
                                 length, expected));
  }

  static void require_index(std::string_view name, Offset k, Offset index, Offset extent) {
    if (index >= 0 && index < extent) return;
    throw InputError(
        fmt::format("{}[{}] is {}, but should be at least 0 and below {}", name, k, index, extent));
  }

  void store(Offset place, Offset row, Offset column, Offset source) {
    contents_.row_indices[place] = static_cast<Index>(row);
    contents_.column_indices[place] = static_cast<Index>(column);
    data_.copy_number(source, &contents_.values[place * contents_.numbers_per_value()]);
  }

  /// CSR is BSR with blocks of 1 x 1, and CSC is the CSR of the transpose.
  void read_compressed(std::string_view format) {
    const bool blocks = format == "bsr";
    const bool by_column = format == "csc";
    require_axes("data", data_, blocks ? 3 : 1);
    const Offset height = blocks ? data_.shape()[1] : 1;
    const Offset width = blocks ? data_.shape()[2] : 1;
    if (height == 0 || width == 0 || contents_.rows % height != 0 ||
        contents_.columns % width != 0) {
      throw InputError(fmt::format("blocks of {} x {} do not tile the matrix", height, width));
    }
    const Offset lines = by_column ? contents_.columns : contents_.rows / height;
    const Offset extent = by_column ? contents_.rows : contents_.columns / width;
    const NpyArray starts = integers("indptr", 1);
    const NpyArray indices = integers("indices", 1);
    require_length("indptr", starts.size(), lines + 1);
    require_length("indices", indices.size(), data_.shape()[0]);
    check_compressed(starts, indices, extent);

    const std::array strides{data_.stride(0), data_.stride(1), data_.stride(2)};
    parallel_for(omp_get_max_threads(), lines, rows_per_chunk, [&](Offset line) {
      const Offset end = starts.integer(line + 1);
      for (Offset p = starts.integer(line); p < end; ++p) {
        const Offset top = by_column ? indices.integer(p) : line * height;
        const Offset left = by_column ? line : indices.integer(p) * width;
        for (Offset i = 0; i < height; ++i) {
          for (Offset j = 0; j < width; ++j) {
            store((p * height + i) * width + j, top + i, left + j,
                  p * strides[0] + i * strides[1] + j * strides[2]);
          }
        }
      }
    });
    resize(contents_, starts.integer(lines) * height * width);
  }

  /// SciPy allows unused room after the last entry.
  static void check_compressed(const NpyArray& starts, const NpyArray& indices, Offset extent) {
    Offset previous = 0;
    for (Offset k = 0; k < starts.size(); ++k) {
      const Offset start = starts.integer(k);
      if (start < previous || start > (k == 0 ? 0 : indices.size())) {
        throw InputError(fmt::format(
            "indptr[{}] is {}, but 'indptr' should rise from 0 to the number of entries, {}", k,
            start, indices.size()));
      }
      previous = start;
    }
    for (Offset p = 0; p < previous; ++p) require_index("indices", p, indices.integer(p), extent);
  }

  void read_coordinates() {
    require_axes("data", data_, 1);
    const bool joined = find("coords") != nullptr;
    const NpyArray rows = joined ? integers("coords", 2) : integers("row", 1);
    const NpyArray columns = joined ? rows : integers("col", 1);
    if (joined) require_length("coords", rows.shape().front(), 2);
    require_length("row", rows.shape().back(), data_.size());
    require_length("col", columns.shape().back(), data_.size());
    const Offset step = joined ? rows.stride(1) : 1;
    const Offset first_column = joined ? rows.stride(0) : 0;
    for (Offset k = 0; k < data_.size(); ++k) {
      const Offset row = rows.integer(k * step);
      const Offset column = columns.integer(first_column + k * step);
      require_index("row", k, row, contents_.rows);
      require_index("col", k, column, contents_.columns);
      store(k, row, column, k);
    }
  }

  /// data[d, j] is the entry in column j of diagonal d. Zeros are padding.
  void read_diagonals() {
    require_axes("data", data_, 2);
    const NpyArray offsets = integers("offsets", 1);
    require_length("offsets", offsets.size(), data_.shape()[0]);
    const std::array strides{data_.stride(0), data_.stride(1)};
    const Offset length = std::min(data_.shape()[1], contents_.columns);
    Offset entries = 0;
    for (Offset d = 0; d < offsets.size(); ++d) {
      const Offset offset = std::clamp(offsets.integer(d), -contents_.rows, length);
      const Offset end = std::min(length, contents_.rows + offset);
      for (Offset j = std::max<Offset>(offset, 0); j < end; ++j) {
        const Offset source = d * strides[0] + j * strides[1];
        std::array<double, 2> value{};
        data_.copy_number(source, value.data());
        if (value[0] != 0 || value[1] != 0) store(entries++, j - offset, j, source);
      }
    }
    resize(contents_, entries);
  }

  std::span<const ZipMember> members_;
  NpyArray data_;
  Contents contents_;
};

}  // namespace

Contents parse_npz(std::span<const ZipMember> members) {
  if (members.size() == 1) return parse_npy(view(members.front().bytes));
  return SparseParser(members).parse();
}

}  // namespace corbel::io
