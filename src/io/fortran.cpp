#include "io/fortran.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/system.hpp"
#include "io/chunks.hpp"

namespace corbel::io {
namespace {

constexpr auto absent = std::string_view::npos;
/// About as much text as a chunk of Matrix Market.
constexpr Offset lines_per_chunk = 4096;

/// Removes a count from the front of `text`; `otherwise` if there is none.
Offset take_count(std::string_view& text, Offset otherwise) {
  constexpr std::size_t most_digits = 4;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), most_digits);
  const auto count = parse_integer(text.substr(0, digits));
  text.remove_prefix(std::min(digits, text.size()));
  return count.value_or(otherwise);
}

/// Takes one kind of field, with any repeat counts, scale factor and spacing around it.
std::optional<FortranFormat> parse_format(std::string_view original) {
  constexpr Offset most_fields = 1 << 20;
  std::string lowered = lower_case(original);
  std::erase_if(lowered, is_blank);
  FortranFormat format{.text = std::string(original)};
  Offset spacing = 0;
  for (std::string_view text = lowered; !text.empty();) {
    const Offset sign = text.starts_with('-') ? -1 : 1;
    if (sign < 0) text.remove_prefix(1);
    const Offset count = sign * take_count(text, 1);
    if (text.empty()) return std::nullopt;
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == 'p') {
      format.scale = count;
    } else if (count < 1 || format.fields_per_line > most_fields) {
      return std::nullopt;
    } else if (letter == 'x') {
      spacing += count;
    } else if (letter == '(') {
      format.fields_per_line *= count;
    } else if (std::string_view("ifedg").find(letter) != absent && format.width == 0) {
      if (text.starts_with('s') || text.starts_with('n')) text.remove_prefix(1);
      format.fields_per_line *= count;
      format.letter = letter;
      format.width = take_count(text, 0);
      if (text.starts_with('.')) format.decimals = take_count(text = text.substr(1), 0);
      if (text.starts_with('e')) take_count(text = text.substr(1), 0);
    } else if (letter != ',' && letter != ')') {
      return std::nullopt;
    }
  }
  if (format.width == 0) return std::nullopt;
  format.width += spacing;
  return format;
}

/// Takes 1.0E 05, and 1.0-100, as Fortran writes an exponent of three digits.
std::optional<double> parse_old_real(std::string_view field) {
  std::string text = lower_case(field);
  const std::size_t mark = text.find_first_of("ed");
  const std::size_t sign = text.find_first_of("+-", 1);
  if (mark != absent && mark + 1 < text.size() && text[mark + 1] == ' ') text[mark + 1] = '+';
  if (mark == absent && sign != absent) text.insert(sign, 1, 'e');
  return parse_real(text);
}

double parse_real_field(std::string_view field, const FortranFormat& format, Offset line) {
  auto value = parse_real(field);
  if (!value) value = parse_old_real(field);
  if (!value)
    fail_at(line, fmt::format("{}, in the format {}", describe_bad_number(field), format.text));
  if (format.letter == 'i' || *value == 0 || !std::isfinite(*value)) return *value;
  if (format.decimals > 0 && field.find('.') == absent) {
    fail_at(line, fmt::format("{} is ambiguous: in the format {}, Fortran takes its last {} digits "
                              "for decimals; give it a decimal point",
                              quote(field), format.text, format.decimals));
  }
  // A scale factor applies only to numbers without an exponent.
  if (format.scale != 0 && field.find_first_of("eEdD+-", 1) == absent) {
    return *value / std::pow(10.0, static_cast<double>(format.scale));
  }
  return *value;
}

/// Cuts a line into `count` fields: at blanks where that gives so many, since not every writer
/// keeps to its format, and otherwise by column, since fields may touch.
bool split_fields(std::string_view line, Offset count, Offset width,
                  std::vector<std::string_view>& fields) {
  fields.clear();
  std::string_view rest = line;
  for (auto word = take_word(rest); !word.empty(); word = take_word(rest)) fields.push_back(word);
  const auto is_whole = [&](std::string_view word) {
    return std::ssize(word) <= width && (is_digit(word.back()) || word.back() == '.');
  };
  if (std::ssize(fields) == count && std::ranges::all_of(fields, is_whole)) return true;

  fields.clear();
  for (Offset k = 0; k < count && k * width < std::ssize(line); ++k) {
    fields.push_back(trim(line.substr(k * width, width)));
    if (fields.back().empty()) return false;
  }
  return std::ssize(fields) == count;
}

/// Whether the last line of a file, which has no line end, stops inside its last field.
bool is_cut_short(std::string_view line, Offset count, const FortranFormat& format) {
  constexpr std::size_t exponent_length = 3;  // a sign and two digits
  const Offset missing = count * format.width - std::ssize(line);
  const std::size_t sign = line.find_last_of("+-. ");
  const bool has_exponent = sign != absent && sign > 0 && !is_blank(line[sign - 1]) &&
                            (line[sign] == '+' || line[sign] == '-') &&
                            line.size() - sign >= exponent_length;
  return missing > 0 && missing < format.width && !has_exponent;
}

/// Reads `count` fields with `parse(field, line)`.
template <class Number, class Parse>
Array<Number> read_fields(Lines& lines, const FortranFormat& format, Offset count,
                          std::string_view what, const Parse& parse) {
  const Offset per_line = format.fields_per_line;
  const auto fail_truncated = [&] {
    fail_at(lines.number(),
            fmt::format("the file ends within the {} {} ({}) that its header promises: it is "
                        "truncated, or its header is wrong",
                        count, what, system::format_bytes(static_cast<double>(count) * 8)));
  };
  if (count > std::ssize(lines.rest())) fail_truncated();
  const bool ends_in_a_line = !lines.rest().ends_with('\n');
  std::vector<Lines> chunks;
  for (Offset k = 0; k * per_line < count; ++k) {
    if (k % lines_per_chunk == 0) chunks.push_back(lines);
    const std::string_view line = lines.next_filled();
    const Offset fields = std::min(per_line, count - k * per_line);
    if (line.empty() || (ends_in_a_line && lines.at_end() && is_cut_short(line, fields, format))) {
      fail_truncated();
    }
  }

  Array<Number> numbers;
  system::resize_large(numbers, count);
  parse_chunks(std::ssize(chunks), [&](Offset c) {
    Lines chunk = chunks[c];
    std::vector<std::string_view> fields;
    const Offset end = std::min(count, (c + 1) * lines_per_chunk * per_line);
    for (Offset k = c * lines_per_chunk * per_line; k < end;) {
      const Offset expected = std::min(per_line, count - k);
      const std::string_view line = chunk.next_filled();
      if (!split_fields(line, expected, format.width, fields)) {
        fail_at(chunk.number(),
                fmt::format("there should be {} {} in the format {}, but the line is {}", expected,
                            what, format.text, quote(line)));
      }
      for (const std::string_view field : fields) numbers[k++] = parse(field, chunk.number());
    }
  });
  return numbers;
}

}  // namespace

std::vector<FortranFormat> parse_fortran_formats(std::string_view line, Offset number) {
  std::vector<FortranFormat> formats;
  std::size_t begin = 0;
  Offset depth = 0;
  for (std::size_t k = 0; k < line.size(); ++k) {
    if (line[k] == '(' && depth++ == 0) begin = k;
    if (line[k] != ')' || --depth != 0) continue;
    const std::string_view text = line.substr(begin, k + 1 - begin);
    auto format = parse_format(text);
    if (!format) fail_at(number, quote(text) + " is not a format such as (16I5) or (1P3D24.15)");
    formats.push_back(std::move(*format));
  }
  return formats;
}

Array<double> read_reals(Lines& lines, const FortranFormat& format, Offset count,
                         std::string_view what) {
  return read_fields<double>(lines, format, count, what, [&](std::string_view field, Offset line) {
    return parse_real_field(field, format, line);
  });
}

Array<Offset> read_positions(Lines& lines, const FortranFormat& format, Offset count,
                             Offset largest, std::string_view what) {
  return read_fields<Offset>(lines, format, count, what, [&](std::string_view field, Offset line) {
    const Offset position = parse_integer(field).value_or(0);
    if (position < 1 || position > largest) {
      fail_at(line, fmt::format("the {} should be whole numbers from 1 to {}, but one is {}", what,
                                largest, quote(field)));
    }
    return position - 1;
  });
}

}  // namespace corbel::io
