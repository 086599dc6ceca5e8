#include "io/last_number.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "io/text.hpp"

namespace corbel::io {
namespace {

/// Enough lines, and enough decimals in each, to tell a program's format from chance.
constexpr std::size_t lines_compared = 8;
constexpr std::size_t fewest_decimals = 6;

/// Removes the last line from `text`. Returns the characters after the point of its last number.
std::size_t take_decimals(std::string_view& text) {
  const std::size_t start = text.rfind('\n') + 1;
  const std::string_view line = trim(text.substr(start));
  text = text.substr(0, start == 0 ? 0 : start - 1);
  const std::size_t mark = line.find_last_not_of("0123456789eEdD+-");
  return mark != std::string_view::npos && line[mark] == '.' ? line.size() - mark - 1 : 0;
}

}  // namespace

void check_last_number(std::string_view text, Offset last_line,
                       std::vector<std::string>& warnings) {
  if (text.empty() || !(is_digit(text.back()) || text.back() == '.')) return;
  const std::size_t last = take_decimals(text);
  std::vector<std::size_t> above(lines_compared);
  for (std::size_t& decimals : above) decimals = take_decimals(text);
  const auto [least, most] = std::ranges::minmax(above);
  if (least < fewest_decimals || last >= least) return;

  constexpr std::string_view fault =
      "the last number is shorter than those above it and has no line end, so the file seems "
      "truncated; if it is whole, end the line";
  if (least == most) fail_at(last_line, fault);
  warnings.push_back(fmt::format("line {}: {}", last_line, fault));
}

}  // namespace corbel::io
