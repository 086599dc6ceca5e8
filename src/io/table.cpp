#include "io/table.hpp"

#include <corbel/error.hpp>

#include <algorithm>

#include <fmt/core.h>

#include "io/cells.hpp"
#include "io/last_number.hpp"
#include "io/text.hpp"

namespace corbel::io {
namespace {

constexpr auto absent = std::string_view::npos;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, lower_case(name)) != names.end();
}

/// Whether the comma in a number cannot be one that groups thousands.
bool has_sure_decimal_comma(std::string_view text) {
  const std::size_t comma = text.find(',');
  const std::size_t first_digit = text.find_first_of("123456789");
  const std::string_view fraction = text.substr(comma + 1);
  return first_digit > comma || comma - first_digit > 3 || fraction.size() != 3 ||
         !std::ranges::all_of(fraction, is_digit);
}

/// Whether two cells could be the halves of one number with a decimal comma.
bool could_be_one_number(std::string_view whole, std::string_view fraction) {
  return whole.data() + whole.size() + 1 == fraction.data() && parse_integer(whole) &&
         is_digit(fraction.front()) && fraction.find('.') == absent;
}

/// Whether a number starts as no program writes one: 05, or -0.
bool has_odd_zero(const Cell& cell) {
  const std::string_view text = cell.text;
  return text == "-0" || (text.size() > 1 && text[0] == '0' && is_digit(text[1]));
}

/// Whether a line has a number such as 1.5, as a spoilt row would and few headings do.
bool has_fraction(std::string_view line) {
  for (std::size_t k = 1; k + 1 < line.size(); ++k) {
    if (line[k] == '.' && is_digit(line[k - 1]) && is_digit(line[k + 1])) return true;
  }
  return false;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : lines_(text) {}

  Contents parse() && {
    const std::string_view text = lines_.rest();
    std::string_view line = read_headings();
    for (; !line.empty(); line = lines_.next_filled()) {
      if (!is_filler(line)) read_row(line);
    }
    if (comma_line_ != 0 && (has_decimal_point_ || !sure_decimal_comma_)) {
      fail_on_comma(comma_line_);
    }
    check_split_numbers();
    check_last_number(text, lines_.number(), warnings_);
    return arrange();
  }

 private:
  /// Returns the first line of numbers.
  std::string_view read_headings() {
    std::string_view heading;
    std::string_view line = lines_.next_filled();
    for (; is_filler(line) || !starts_with_value(line); line = lines_.next_filled()) {
      if (line.empty()) {
        throw InputError("the file holds no rows of numbers, and is in no known matrix format");
      }
      if (is_filler(line)) continue;
      // Only the corner of a header may be empty; elsewhere a value is missing.
      if (starts_with_separator(heading)) fail_on_empty_cell(heading_line_, 0);
      heading = line;
      heading_line_ = lines_.number();
    }
    first_line_ = lines_.number();
    separator_ = find_separator(line);
    split_cells(line, separator_, cells_);
    columns_ = std::ssize(cells_);
    split_cells(heading, separator_, names_);
    if (has_fraction(heading)) {
      warnings_.push_back(
          fmt::format("line {}: {} was taken for a heading, not for a row of values", heading_line_,
                      quote(heading)));
    }
    return line;
  }

  static bool starts_with_separator(std::string_view line) {
    line = trim(line);
    return line.find_first_of(",;") == 0 && starts_with_value(line.substr(1));
  }

  void read_row(std::string_view line) {
    split_cells(line, separator_, cells_);
    if (std::ssize(cells_) != columns_) {
      fail_at(lines_.number(),
              fmt::format("{} has {} values, but line {} has {}{}", quote(line), cells_.size(),
                          first_line_, columns_,
                          separator_ == ',' ? "; if the commas are decimal, use points" : ""));
    }
    for (const Cell& cell : cells_) numbers_.push_back(read_cell(cell));
    split_numbers_ = split_numbers_ && separator_ == ',' && columns_ == 2 &&
                     could_be_one_number(cells_[0].text, cells_[1].text);
    if (separator_ == ',' && odd_zero_line_ == 0 && std::ranges::any_of(cells_, has_odd_zero)) {
      odd_zero_line_ = lines_.number();
    }
    ++rows_;
  }

  std::complex<double> read_cell(const Cell& cell) {
    if (cell.text.empty()) fail_on_empty_cell(lines_.number(), &cell - cells_.data());
    const bool comma = (cell.quoted || separator_ != ' ') && cell.text.find(',') != absent;
    const auto value = parse_cell(cell.text, comma);
    if (!value) fail_at(lines_.number(), describe_bad_number(cell.text));
    complex_ |= value->complex;
    has_decimal_point_ |= cell.text.find('.') != absent;
    if (comma) {
      if (comma_line_ == 0) comma_line_ = lines_.number();
      sure_decimal_comma_ |= has_sure_decimal_comma(cell.text);
    }
    return value->number;
  }

  [[noreturn]] static void fail_on_empty_cell(Offset line, Offset column) {
    fail_at(line, fmt::format("column {} is empty; write 0 for a zero", column + 1));
  }

  [[noreturn]] static void fail_on_comma(Offset line) {
    fail_at(line,
            "a comma is ambiguous: it may be a decimal comma, or separate thousands or columns; "
            "write numbers with a decimal point and no grouping");
  }

  /// Rows such as 1,5 may be two whole numbers, or one with a decimal comma.
  void check_split_numbers() {
    if (!split_numbers_ || names_.size() == 2) return;
    if (odd_zero_line_ != 0) fail_on_comma(odd_zero_line_);
    if (!names_.empty()) fail_on_comma(first_line_);
    warnings_.emplace_back(
        "read as two columns of whole numbers; if it is one column with decimal commas, write "
        "decimal points instead");
  }

  /// Whether the first column numbers the rows, as pandas and R write it.
  [[nodiscard]] bool has_row_numbers() const {
    if (names_.empty() || columns_ < 2) return false;
    const double first = numbers_.front().real();
    bool consecutive = first == 0 || first == 1;
    for (Offset i = 0; i < rows_; ++i) {
      consecutive = consecutive && numbers_[i * columns_] == first + static_cast<double>(i);
    }
    if (names_.front().text.empty() && !consecutive) fail_on_empty_cell(heading_line_, 0);
    return consecutive && is_one_of(names_.front().text, {"", "i", "id", "index", "row"});
  }

  Contents arrange() {
    const Offset first = has_row_numbers() ? 1 : 0;
    const bool two_parts = !complex_ && columns_ == first + 2 && std::ssize(names_) == columns_ &&
                           is_one_of(names_[first].text, {"re", "real"}) &&
                           is_one_of(names_[first + 1].text, {"im", "imag", "imaginary"});
    Contents contents{.rows = rows_,
                      .columns = two_parts ? 1 : columns_ - first,
                      .complex = complex_ || two_parts,
                      .dense = true,
                      .warnings = std::move(warnings_)};
    check_size(contents, static_cast<double>(numbers_.size()));
    resize(contents, contents.rows * contents.columns);
    double* next = contents.values.data();
    for (Offset j = 0; j < contents.columns; ++j) {
      for (Offset i = 0; i < rows_; ++i) {
        const std::complex<double>* const number = &numbers_[i * columns_ + first + j];
        *next++ = number->real();
        if (contents.complex) *next++ = two_parts ? number[1].real() : number->imag();
      }
    }
    return contents;
  }

  Lines lines_;
  char separator_ = ' ';
  std::vector<Cell> names_;  ///< the last row above the numbers
  std::vector<Cell> cells_;
  Offset heading_line_ = 0;
  Offset first_line_ = 0;
  Offset rows_ = 0;
  Offset columns_ = 0;
  std::vector<std::complex<double>> numbers_;  ///< row by row
  bool complex_ = false;
  std::vector<std::string> warnings_;

  // Evidence on what commas mean. A line number is that of the first sighting, or 0.
  Offset comma_line_ = 0;
  Offset odd_zero_line_ = 0;
  bool sure_decimal_comma_ = false;
  bool has_decimal_point_ = false;
  bool split_numbers_ = true;
};

}  // namespace

Contents parse_table(std::string_view text) { return Parser(text).parse(); }

}  // namespace corbel::io
