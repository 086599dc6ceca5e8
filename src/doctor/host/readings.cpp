#include "doctor/host/readings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

namespace corbel::doctor {
namespace {

/// Room for a path or an error message, and little enough that a rank's readings fit one message.
constexpr std::size_t longest_text = 500;
constexpr char number_mark = '#';
constexpr char text_mark = '"';

void make_printable(std::string& text) {
  if (text.size() > longest_text) text.replace(longest_text - 3, text.npos, "...");
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, ' ');
}

template <class T>
std::optional<T> value_of(const Reading* reading) {
  const T* value = reading != nullptr ? std::get_if<T>(&reading->value) : nullptr;
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

}  // namespace

std::string encode(const Reading& reading) {
  if (const auto* text = std::get_if<std::string>(&reading.value)) {
    return fmt::format("{}={}{}", reading.name, text_mark, *text);
  }
  return fmt::format("{}={}{}", reading.name, number_mark, std::get<double>(reading.value));
}

std::optional<Reading> decode(std::string_view line) {
  const std::size_t equals = line.find('=');
  if (equals == line.npos || equals + 1 == line.size()) return std::nullopt;
  const std::string name(line.substr(0, equals));
  const std::string_view value = line.substr(equals + 2);
  if (line[equals + 1] == text_mark) return Reading{name, std::string(value)};
  double number = 0;
  const std::errc error = std::from_chars(value.data(), value.data() + value.size(), number).ec;
  if (line[equals + 1] != number_mark || error != std::errc{}) return std::nullopt;
  return Reading{name, number};
}

std::string describe(const Reading& reading) {
  if (const auto* text = std::get_if<std::string>(&reading.value)) return *text;
  const double number = std::get<double>(reading.value);
  const bool is_long = std::abs(number) >= 100 && std::abs(number) < 1e15;
  return is_long ? fmt::format("{:.0f}", number) : fmt::format("{:.3g}", number);
}

const Reading& Readings::set(Reading reading) {
  make_printable(reading.name);
  if (auto* text = std::get_if<std::string>(&reading.value)) make_printable(*text);
  const auto found = std::ranges::find(readings_, reading.name, &Reading::name);
  if (found == readings_.end()) return readings_.emplace_back(std::move(reading));
  return *found = std::move(reading);
}

const Reading& Readings::set(NumberKey key, double number) { return set({key.name(), number}); }

const Reading& Readings::set(TextKey key, std::string_view text) {
  return set({key.name(), std::string(text)});
}

const Reading* Readings::find(std::string_view name) const {
  const auto found = std::ranges::find(readings_, name, &Reading::name);
  return found != readings_.end() ? &*found : nullptr;
}

std::optional<double> Readings::operator[](NumberKey key) const {
  return value_of<double>(find(key.name()));
}

std::optional<std::string> Readings::operator[](TextKey key) const {
  return value_of<std::string>(find(key.name()));
}

int Readings::count(NumberKey key) const { return static_cast<int>((*this)[key].value_or(0)); }

std::string Readings::text(TextKey key) const { return (*this)[key].value_or(""); }

}  // namespace corbel::doctor
