// What was seen on one rank: plain numbers and texts by name, with no judgement on them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace corbel::doctor {

/// The name of a reading, such as "blas.version", and its type.
template <class T>
struct Key {
  std::string_view section;
  std::string_view item;
  int index = -1;

  /// In one of several like sections, such as "card1".
  [[nodiscard]] constexpr Key at(int number) const { return {section, item, number}; }

  [[nodiscard]] std::string name() const {
    return (std::string(section) + (index < 0 ? "" : std::to_string(index)) + '.').append(item);
  }
};
using NumberKey = Key<double>;
using TextKey = Key<std::string>;

struct Reading {
  std::string name;
  std::variant<double, std::string> value;

  friend bool operator==(const Reading&, const Reading&) = default;
};

/// One line, for a pipe or a message, and its inverse.
std::string encode(const Reading& reading);
std::optional<Reading> decode(std::string_view line);

/// The value for people: a text as it is, a whole number in full, any other to three digits.
std::string describe(const Reading& reading);

/// Readings in the order in which they were first taken. What could not be read is absent.
class Readings {
 public:
  /// Long texts are cut, and control characters become blanks.
  const Reading& set(Reading reading);
  const Reading& set(NumberKey key, double number);
  const Reading& set(TextKey key, std::string_view text);

  [[nodiscard]] const Reading* find(std::string_view name) const;
  [[nodiscard]] std::optional<double> operator[](NumberKey key) const;
  [[nodiscard]] std::optional<std::string> operator[](TextKey key) const;
  /// 0 or empty if absent.
  [[nodiscard]] int count(NumberKey key) const;
  [[nodiscard]] std::string text(TextKey key) const;

  [[nodiscard]] const std::vector<Reading>& all() const { return readings_; }

 private:
  std::vector<Reading> readings_;
};

}  // namespace corbel::doctor
