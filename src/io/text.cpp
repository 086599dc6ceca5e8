#include "io/text.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

namespace corbel::io {
namespace {

/// With no more digits than this, the exponent's sign tells underflow from overflow.
constexpr std::size_t longest_unusual_number = 250;

/// Surrogates are encoded one by one, which is harmless: they can only be part of a comment.
std::string utf16_to_utf8(std::string_view bytes, bool big_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const unsigned high = static_cast<unsigned char>(bytes[big_endian ? i : i + 1]);
    const unsigned code = high << 8U | static_cast<unsigned char>(bytes[big_endian ? i + 1 : i]);
    if (code < 0x80) {
      text += static_cast<char>(code);
      continue;
    }
    if (code < 0x800) {
      text += static_cast<char>(0xC0U | code >> 6U);
    } else {
      text += static_cast<char>(0xE0U | code >> 12U);
      text += static_cast<char>(0x80U | (code >> 6U & 0x3FU));
    }
    text += static_cast<char>(0x80U | (code & 0x3FU));
  }
  return text;
}

/// std::from_chars takes no plus sign.
std::string_view without_plus(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  return word;
}

template <class Number>
std::errc parse_all(std::string_view word, Number& number) {
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, number);
  return stop == end ? error : std::errc::invalid_argument;
}

std::errc parse_decimal(std::string_view word, double& number) {
  word = without_plus(word);
  std::errc error = parse_all(word, number);
  if (error == std::errc{} || word.size() > longest_unusual_number) return error;

  std::string usual = lower_case(word);
  std::ranges::replace(usual, 'd', 'e');
  error = parse_all(usual, number);
  if (error == std::errc::result_out_of_range && usual.find("e-") != std::string::npos) {
    number = 0;
    return {};
  }
  return error;
}

}  // namespace

void fail_at(Offset line, std::string_view message) {
  throw InputError(fmt::format("line {}: {}", line, message));
}

std::string_view plain_text(std::string_view bytes, std::string& storage) {
  std::string_view text = bytes;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    storage = utf16_to_utf8(text.substr(2), text.front() == '\xFE');
    text = storage;
  }
  while (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.ends_with('\x1A')) text.remove_suffix(1);

  const std::size_t first_end = text.find_first_of("\r\n");
  const std::size_t after_returns = text.find_first_not_of('\r', first_end);
  if (after_returns != std::string_view::npos && text[after_returns] != '\n') {
    storage = std::string(text);
    std::ranges::replace(storage, '\r', '\n');
    text = storage;
  }
  // Text copied from a web page has unbreakable spaces from its first line on.
  if (text.substr(0, first_end).find("\u00A0") != std::string_view::npos) {
    storage = to_ascii(text);
    text = storage;
  }
  return text;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string to_ascii(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 5> signs{
      {{"\u2212", '-'}, {"\u2013", '-'}, {"\u00A0", ' '}, {"\u202F", ' '}, {"\u3000", ' '}}};
  std::string result;
  while (!text.empty()) {
    const auto* const sign =
        std::ranges::find_if(signs, [&](const auto& pair) { return text.starts_with(pair.first); });
    std::size_t length = 1;
    if (sign != signs.end()) {
      result += sign->second;
      length = sign->first.size();
    } else if (text.size() >= 3 && text.starts_with("\xEF\xBC")) {
      // U+FF01 to U+FF3F are ASCII from '!' on.
      result += static_cast<char>(' ' + (text[2] & 0x3F));
      length = 3;
    } else {
      result += text.front();
    }
    text.remove_prefix(length);
  }
  return result;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string_view take_word(std::string_view& text) {
  std::size_t begin = 0;
  while (begin < text.size() && is_blank(text[begin])) ++begin;
  std::size_t end = begin;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) words.push_back(word);
  return words;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 50;
  text = trim(text);
  std::string result = "'";
  for (const char c : text.substr(0, longest)) {
    if (c >= ' ' && c <= '~') {
      result += c;
    } else {
      result += c == '\t' ? " " : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return result + (text.size() > longest ? "...'" : "'");
}

std::optional<Offset> parse_integer(std::string_view word) {
  Offset number = 0;
  if (parse_all(without_plus(word), number) == std::errc{}) return number;
  return std::nullopt;
}

std::optional<double> parse_real(std::string_view word) {
  double number = 0;
  if (parse_decimal(word, number) == std::errc{}) return number;
  return std::nullopt;
}

std::string describe_bad_number(std::string_view word) {
  double ignored = 0;
  if (parse_decimal(word, ignored) == std::errc::result_out_of_range) {
    return quote(word) + " is beyond the range of double precision";
  }
  const bool has_comma = word.find(',') != std::string_view::npos;
  return quote(word) + " is not a number" +
         (has_comma ? "; write numbers with a decimal point and no commas" : "");
}

std::string_view Lines::next() {
  if (rest_.empty()) return {};
  std::string_view line = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
  ++number_;
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::string_view Lines::next_filled() {
  while (!at_end()) {
    const std::string_view line = next();
    if (!trim(line).empty()) return line;
  }
  return {};
}

}  // namespace corbel::io
