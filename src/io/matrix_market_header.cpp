#include "io/matrix_market_header.hpp"

#include <algorithm>
#include <initializer_list>
#include <limits>

#include <fmt/core.h>

namespace corbel::io {
namespace {

/// Takes the next word of the banner, which must be one of `choices`.
std::string take_choice(std::string_view& banner, Offset line,
                        std::initializer_list<std::string_view> choices) {
  std::string word = lower_case(take_word(banner));
  if (std::ranges::find(choices, word) != choices.end()) return word;
  std::string list;
  for (const std::string_view choice : choices) {
    list += fmt::format("{}{}", list.empty() ? "" : ", ", choice);
  }
  fail_at(line, fmt::format("the banner {} where one of these belongs: {}",
                            word.empty() ? "ends" : "has " + quote(word), list));
}

Symmetry take_symmetry(std::string_view& banner, Offset line) {
  const std::string word =
      take_choice(banner, line, {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (word == "symmetric") return Symmetry::symmetric;
  if (word == "skew-symmetric") return Symmetry::skew_symmetric;
  return word == "hermitian" ? Symmetry::hermitian : Symmetry::general;
}

/// Consumes the comments before the size line, and returns the first of them without their marks.
std::vector<std::string> take_comments(Lines& lines) {
  constexpr std::size_t most_comments = 1000;
  std::vector<std::string> comments;
  for (Lines ahead = lines;; lines = ahead) {
    const std::string_view line = trim(ahead.next_filled());
    if (line.empty() || !starts_comment(line.front())) return comments;
    if (comments.size() < most_comments) comments.emplace_back(line.substr(1));
  }
}

/// Reads the size line, which holds `count` numbers.
std::vector<Offset> parse_sizes(Lines& lines, std::size_t count, std::string_view meaning) {
  const std::string_view line = trim(lines.next_filled());
  if (line.empty()) fail_at(lines.number(), "the file ends before its size line: it is truncated");

  const auto words = split_words(line.substr(0, line.find_first_of("%#")));
  std::vector<Offset> sizes;
  for (const std::string_view word : words) sizes.push_back(parse_integer(word).value_or(-1));
  if (sizes.size() != count || std::ranges::min(sizes) < 0) {
    fail_at(lines.number(), fmt::format("the size line should give {}, as whole numbers below "
                                        "2^63 and not negative, but it is {}",
                                        meaning, quote(line)));
  }
  return sizes;
}

}  // namespace

std::optional<std::string_view> find_banner(Lines& lines) {
  for (;;) {
    std::string_view line = trim(lines.next_filled());
    if (line.empty() || !starts_comment(line.front())) return std::nullopt;
    line.remove_prefix(std::min(line.size(), line.find_first_not_of('%')));
    if (lower_case(take_word(line)) == "matrixmarket") return line;
  }
}

MatrixMarketHeader parse_matrix_market_header(Lines& lines) {
  std::string_view banner = find_banner(lines).value_or("");
  const Offset line = lines.number();
  const bool vector = take_choice(banner, line, {"matrix", "vector"}) == "vector";
  const bool dense = take_choice(banner, line, {"coordinate", "array"}) == "array";
  const std::string field = take_choice(
      banner, line, {"real", "complex", "integer", "pattern", "double", "unsigned-integer"});
  if (dense && field == "pattern") fail_at(line, "an array has values, so it cannot be a pattern");

  MatrixMarketHeader header;
  Contents& contents = header.contents;
  contents.dense = dense;
  contents.complex = field == "complex";
  contents.symmetry = take_symmetry(banner, line);
  contents.may_repeat_mirror_images = true;
  contents.comments = take_comments(lines);
  const int dimensions = vector ? 1 : 2;
  header.indices_per_entry = dense ? 0 : dimensions;
  header.numbers_per_entry = field == "pattern" ? 0 : contents.numbers_per_value();

  const std::vector<Offset> sizes =
      parse_sizes(lines, dimensions + (dense ? 0 : 1),
                  fmt::format("the {}{}", vector ? "length" : "rows and columns",
                              dense ? " of the array" : " and the number of entries"));
  header.size_line = lines.number();
  contents.rows = sizes[0];
  contents.columns = vector ? 1 : sizes[1];
  if (contents.symmetry != Symmetry::general && contents.rows != contents.columns) {
    fail_at(header.size_line,
            fmt::format("the file is mislabelled: a {} x {} matrix can only be 'general'",
                        contents.rows, contents.columns));
  }
  if (std::max(contents.rows, contents.columns) > std::numeric_limits<Index>::max()) {
    const double cells = static_cast<double>(contents.rows) * static_cast<double>(contents.columns);
    check_size(contents, dense ? cells : static_cast<double>(sizes.back()));
  }
  header.entries = dense ? dense_entry_count(contents) : sizes.back();
  return header;
}

}  // namespace corbel::io
