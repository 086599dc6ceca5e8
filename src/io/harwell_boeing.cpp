// The header has a title; counts of lines; the type and sizes; the formats; and, in a
// Harwell-Boeing file with right-hand sides, their type and number. Then come pointers, indices and
// values. Files in circulation miscount their lines, so the sizes and formats decide.
#include "io/harwell_boeing.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "io/fortran.hpp"

namespace corbel::io {
namespace {

/// Far beyond any file, and small enough that sums and doubles of sizes cannot wrap around.
constexpr Offset largest_size = std::numeric_limits<Offset>::max() / 4;

bool is_type(std::string_view word) {
  const auto among = [](char c, std::string_view set) { return set.find(c) != set.npos; };
  const std::string type = lower_case(word);
  return type.size() == 3 && among(type[0], "rcipq") && among(type[1], "urszh") &&
         among(type[2], "ae");
}

/// Consumes the lines before that of the type, and returns the last of them: the counts of lines.
/// The title may be blank, or may itself look like a type.
std::optional<std::string_view> find_type_line(Lines& lines) {
  for (int k = 0; k < 2; ++k) {
    const std::string_view counts = lines.next_filled();
    std::string_view first_count = counts;
    std::string_view next = Lines(lines).next_filled();
    if (parse_integer(take_word(first_count)) && is_type(take_word(next))) return counts;
  }
  return std::nullopt;
}

/// Exactly `count` sizes, of which the line must give `required`; the others are then 0.
std::vector<Offset> parse_sizes(std::string_view line, Offset number, std::size_t required,
                                std::size_t count) {
  std::vector<Offset> sizes;
  for (const std::string_view word : split_words(line)) {
    const Offset size = parse_integer(word).value_or(-1);
    if (size < 0 || size > largest_size) break;
    sizes.push_back(size);
  }
  if (sizes.size() < required) {
    fail_at(number, fmt::format("the header should give {} sizes, as whole numbers that are not "
                                "negative, but it has {}",
                                required, quote(line)));
  }
  sizes.resize(count);
  return sizes;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : lines_(text) {
    const std::string_view counts = find_type_line(lines_).value_or("");
    const bool has_right_hand_sides = parse_sizes(counts, lines_.number(), 1, 5)[4] > 0;
    std::string_view line = lines_.next_filled();
    type_ = lower_case(take_word(line));
    sizes_line_ = lines_.number();
    const std::vector<Offset> sizes = parse_sizes(line, sizes_line_, 3, 4);
    rows_ = sizes[0];
    columns_ = sizes[1];
    entries_ = sizes[2];
    element_values_ = sizes[3];
    line = lines_.next_filled();
    formats_line_ = lines_.number();
    formats_ = parse_fortran_formats(line, formats_line_);
    if (has_right_hand_sides) read_right_hand_side_header();
  }

  Contents parse(FilePart part) {
    Contents matrix = is_elemental() ? read_elements() : read_columns();
    if (part == FilePart::matrix || right_hand_sides_ == 0) return matrix;
    return read_right_hand_sides();
  }

 private:
  enum Section { pointers, indices, values, right_hand_side_values };

  [[nodiscard]] bool is_elemental() const { return type_[2] == 'e'; }
  [[nodiscard]] bool is_pattern() const { return type_[0] == 'p' || type_[0] == 'q'; }

  [[nodiscard]] Symmetry symmetry() const {
    if (type_[1] == 's') return Symmetry::symmetric;
    if (type_[1] == 'z') return Symmetry::skew_symmetric;
    return type_[1] == 'h' ? Symmetry::hermitian : Symmetry::general;
  }

  [[nodiscard]] const FortranFormat& format(Section section) const {
    if (section >= formats_.size()) {
      fail_at(formats_line_, fmt::format("the header should give {} formats such as (16I5), but it "
                                         "gives {}: it is truncated or damaged",
                                         section + 1, formats_.size()));
    }
    return formats_[section];
  }

  [[nodiscard]] Contents shaped(Offset columns) const {
    return {.rows = rows_, .columns = columns, .complex = type_[0] == 'c'};
  }

  /// A count that the text cannot hold is the file's fault, and is found when reading it.
  void check_promise(const Contents& contents, Offset entries) const {
    check_size(contents, static_cast<double>(std::min(entries, std::ssize(lines_.rest()))));
  }

  void read_right_hand_side_header() {
    std::string_view line = lines_.next_filled();
    const std::string type = lower_case(line.substr(0, line.find_first_of("0123456789")));
    full_right_hand_sides_ = trim(type).starts_with('f');
    if (!full_right_hand_sides_ && !trim(type).starts_with('m')) {
      fail_at(lines_.number(),
              "the header counts lines of right-hand sides, so their type, F or M, belongs here");
    }
    line.remove_prefix(type.size());
    const std::vector<Offset> sizes = parse_sizes(line, lines_.number(), 1, 2);
    right_hand_sides_ = sizes[0];
    right_hand_side_entries_ = sizes[1];
  }

  Array<Offset> read_pointers(Offset columns, Offset entries) {
    const Offset first_line = lines_.number() + 1;
    Array<Offset> starts =
        read_positions(lines_, format(pointers), columns + 1, entries + 1, "pointers");
    if (starts.front() != 0 || starts.back() != entries || !std::ranges::is_sorted(starts)) {
      fail_at(first_line,
              fmt::format("the pointers from here to line {} should start at 1, never "
                          "fall, and end at {}, past the last entry that the header "
                          "promises; they run from {} to {}",
                          lines_.number(), entries + 1, starts.front() + 1, starts.back() + 1));
    }
    return starts;
  }

  void read_compressed(Contents& contents, Offset entries, Section section) {
    check_promise(contents, entries);
    const Array<Offset> starts = read_pointers(contents.columns, entries);
    const Array<Offset> rows =
        read_positions(lines_, format(indices), entries, rows_, "row indices");
    contents.row_indices.assign(rows.begin(), rows.end());
    contents.column_indices.resize(entries);
    for (Index j = 0; j < contents.columns; ++j) {
      std::fill_n(contents.column_indices.begin() + starts[j], starts[j + 1] - starts[j], j);
    }
    if (is_pattern() && section == values) {
      contents.values.assign(entries, 1.0);
    } else {
      contents.values =
          read_reals(lines_, format(section), entries * contents.numbers_per_value(), "values");
    }
  }

  Contents read_columns() {
    Contents contents = shaped(columns_);
    contents.symmetry = symmetry();
    if (contents.symmetry != Symmetry::general && rows_ != columns_) {
      fail_at(sizes_line_, fmt::format("the file is mislabelled: a {} x {} matrix has no symmetry, "
                                       "so the second letter of its type should be R",
                                       rows_, columns_));
    }
    read_compressed(contents, entries_, values);
    return contents;
  }

  /// Each element is a small dense matrix on a list of variables; the matrix is their sum.
  Contents read_elements() {
    if (type_[1] == 'r') {
      fail_at(sizes_line_, "rectangular elements are not supported; save the matrix assembled");
    }
    Contents contents = shaped(rows_);
    contents.ones = is_pattern();
    check_promise(contents, entries_);
    const Array<Offset> starts = read_pointers(columns_, entries_);
    const Array<Offset> variables =
        read_positions(lines_, format(indices), entries_, rows_, "variable indices");

    double cells = 0;
    for (Offset e = 0; e < columns_; ++e) {
      const auto size = static_cast<double>(starts[e + 1] - starts[e]);
      cells += size * size;
    }
    check_size(contents, cells);
    const Array<double> numbers = read_element_values(contents, static_cast<Offset>(cells));
    const double* next = numbers.data();
    for (Offset e = 0; e < columns_; ++e) {
      add_element({variables.data() + starts[e], variables.data() + starts[e + 1]}, next, contents);
    }
    return contents;
  }

  Array<double> read_element_values(const Contents& contents, Offset cells) {
    Offset count = cells;
    if (symmetry() != Symmetry::general) {
      count = (symmetry() == Symmetry::skew_symmetric ? cells - entries_ : cells + entries_) / 2;
    }
    if (is_pattern()) return Array<double>(count, 1.0);
    if (count != element_values_) {
      fail_at(sizes_line_, fmt::format("the header promises {} values, but its elements hold {}",
                                       element_values_, count));
    }
    return read_reals(lines_, format(values), count * contents.numbers_per_value(), "values");
  }

  /// Consumes values from `next`, column by column: the lower triangle, if there is a symmetry.
  void add_element(std::span<const Offset> variables, const double*& next,
                   Contents& contents) const {
    const auto add = [&](Offset i, Offset j, std::complex<double> value) {
      contents.row_indices.push_back(static_cast<Index>(variables[i]));
      contents.column_indices.push_back(static_cast<Index>(variables[j]));
      contents.values.push_back(value.real());
      if (contents.complex) contents.values.push_back(value.imag());
    };
    const Symmetry kind = symmetry();
    for (Offset j = 0; j < std::ssize(variables); ++j) {
      for (Offset i = first_stored_row(j, kind); i < std::ssize(variables); ++i) {
        const std::complex<double> value(next[0], contents.complex ? next[1] : 0);
        next += contents.numbers_per_value();
        add(i, j, value);
        if (kind != Symmetry::general && i != j) add(j, i, mirror_image(value, kind));
      }
    }
  }

  Contents read_right_hand_sides() {
    Contents contents = shaped(right_hand_sides_);
    if (full_right_hand_sides_) {
      contents.dense = true;
      check_size(contents, 0);
      const Offset count = rows_ * right_hand_sides_;
      check_promise(contents, count);
      contents.values = read_reals(lines_, format(right_hand_side_values),
                                   count * contents.numbers_per_value(), "right-hand side values");
    } else if (is_elemental()) {
      fail_at(formats_line_ + 1, "elemental right-hand sides are not supported; save them in full");
    } else {
      read_compressed(contents, right_hand_side_entries_, right_hand_side_values);
    }
    return contents;
  }

  Lines lines_;
  std::string type_;
  Offset rows_ = 0;
  Offset columns_ = 0;  ///< or elements
  Offset entries_ = 0;  ///< or variables, over all elements
  Offset element_values_ = 0;
  Offset sizes_line_ = 0;
  Offset formats_line_ = 0;
  std::vector<FortranFormat> formats_;
  bool full_right_hand_sides_ = false;
  Offset right_hand_sides_ = 0;
  Offset right_hand_side_entries_ = 0;
};

}  // namespace

bool is_harwell_boeing(std::string_view text) {
  Lines lines(text);
  return find_type_line(lines).has_value();
}

Contents parse_harwell_boeing(std::string_view text, FilePart part) {
  Contents contents = Parser(text).parse(part);
  Lines header(text);
  const std::string_view first_line = Lines(header).next_filled();
  const bool has_title = find_type_line(header).value_or("").data() != first_line.data();
  if (has_title) contents.comments.emplace_back(trim(first_line));
  return contents;
}

}  // namespace corbel::io
