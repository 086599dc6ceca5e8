#include "io/cells.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "io/text.hpp"

namespace corbel::io {
namespace {

constexpr auto absent = std::string_view::npos;

/// What programs write in place of a value: never a comment or a column's name.
bool marks_missing_value(std::string_view word) {
  constexpr std::array marks{"na",    "n/a",     "null",    "none",  "-",     "#n/a",
                             "#num!", "#div/0!", "#value!", "#ref!", "#name?"};
  return std::ranges::find(marks, lower_case(word)) != marks.end();
}

std::string_view first_word(std::string_view line) {
  return line.substr(0, line.find_first_of(" \t,;|\")"));
}

bool is_comment(std::string_view text) {
  return (text.starts_with('#') || text.starts_with('%')) && !marks_missing_value(first_word(text));
}

/// The form a+bj, with the j removed.
std::optional<CellValue> parse_complex(std::string_view text) {
  std::size_t sign = text.size();
  do {
    sign = sign == 0 ? absent : text.find_last_of("+-", sign - 1);
  } while (sign != absent && sign > 0 && std::string_view("eEdD+").find(text[sign - 1]) != absent);
  if (sign == absent) sign = 0;
  const auto real = sign == 0 ? 0.0 : parse_real(trim(text.substr(0, sign)));
  const auto imaginary = parse_real(trim(text.substr(sign == 0 ? 0 : sign + 1)));
  if (!real || !imaginary) return std::nullopt;
  return CellValue{{*real, sign > 0 && text[sign] == '-' ? -*imaginary : *imaginary}, true};
}

}  // namespace

char find_separator(std::string_view line) {
  std::string outside;
  bool quoted = false;
  for (line = trim(line); !line.empty() && (quoted || !is_comment(line)); line.remove_prefix(1)) {
    if (line.front() == '"') quoted = !quoted;
    if (!quoted) outside += line.front();
  }
  const auto has = [&](std::string_view mark) { return trim(outside).find(mark) != absent; };
  if (has(";")) return ';';
  if (has("|")) return '|';
  if (has("\t") && !has(",\t") && !has("\t,")) return '\t';
  return has(",") ? ',' : ' ';
}

void split_cells(std::string_view line, char separator, std::vector<Cell>& cells) {
  const bool by_blanks = is_blank(separator);
  const auto separates = [&](char c) { return by_blanks ? is_blank(c) : c == separator; };
  cells.clear();
  for (line = trim(line); !line.empty() && !is_comment(line); line = trim(line)) {
    const std::size_t closing = line.starts_with('"') ? line.find('"', 1) : absent;
    std::size_t end = closing == absent ? 1 : closing + 1;
    if (separates(line.front())) end = 0;
    while (end < line.size() && !separates(line[end]) &&
           !(line[end] == '#' && is_blank(line[end - 1]))) {
      ++end;
    }
    const std::string_view text = trim(line.substr(0, end));
    const bool quoted = closing == text.size() - 1 && !text.empty();
    cells.push_back({quoted ? trim(text.substr(1, closing - 1)) : text, quoted});
    line.remove_prefix(end < line.size() && separates(line[end]) ? end + 1 : end);
  }
  while (!cells.empty() && cells.back().text.empty()) cells.pop_back();
}

bool is_filler(std::string_view line) {
  return line.find_first_not_of(" \t\r,;|\"") == absent || is_comment(trim(line));
}

bool starts_with_value(std::string_view line) {
  const std::string ascii = to_ascii(line);
  line = ascii;
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t\"(")));
  const std::string_view word = first_word(line);
  const std::size_t digit = word.find_first_not_of("+-.");
  return (digit != absent && is_digit(word[digit])) || parse_real(word) ||
         marks_missing_value(word);
}

std::optional<CellValue> parse_cell(std::string_view text, bool decimal_comma) {
  if (const auto real = parse_real(text)) return CellValue{*real};

  std::string ascii = to_ascii(text);
  if (decimal_comma) std::ranges::replace(ascii, ',', '.');
  text = trim(ascii);
  if (const auto real = parse_real(text)) return CellValue{*real};
  // Around a real number, parentheses are an accountant's minus sign.
  if (text.starts_with('(') && text.ends_with(')')) text = trim(text.substr(1, text.size() - 2));
  for (const std::string_view unit : {"j", "i", "im"}) {
    if (text.ends_with(unit)) return parse_complex(text.substr(0, text.size() - unit.size()));
  }
  return std::nullopt;
}

}  // namespace corbel::io
