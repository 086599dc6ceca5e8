// Lines, words and numbers of text files, the same in every locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types.hpp"

namespace corbel::io {

/// Throws an InputError about a line, counted from 1.
[[noreturn]] void fail_at(Offset line, std::string_view message);

/// The text without a byte-order mark or end-of-file mark, in UTF-8, with lines that end in LF or
/// CRLF. The result points into `bytes`, or into `storage` where they had to be rewritten.
std::string_view plain_text(std::string_view bytes, std::string& storage);

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trim(std::string_view text);
/// With typographic minus signs, unbreakable spaces and full-width characters as ASCII.
std::string to_ascii(std::string_view text);
std::string lower_case(std::string_view text);
/// Removes the first word from `text` and returns it; empty if there is none.
std::string_view take_word(std::string_view& text);
std::vector<std::string_view> split_words(std::string_view text);
/// A piece of a file, quoted and made short and printable for a message.
std::string quote(std::string_view text);

/// A whole number, which may have a sign.
std::optional<Offset> parse_integer(std::string_view word);
/// A decimal number as C or Fortran write it, "nan" or "inf". One too small for a double is zero;
/// one too large is not a number.
std::optional<double> parse_real(std::string_view word);
/// Why `parse_real` refuses a word.
std::string describe_bad_number(std::string_view word);

/// Hands out the lines of a text, without their ends.
class Lines {
 public:
  explicit Lines(std::string_view text, Offset lines_before = 0)
      : rest_(text), number_(lines_before) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  /// Empty at the end.
  std::string_view next();
  /// Passes over blank lines.
  std::string_view next_filled();
  /// The number of the last line handed out.
  [[nodiscard]] Offset number() const { return number_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  Offset number_;
};

}  // namespace corbel::io
