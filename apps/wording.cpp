#include "wording.hpp"

#include <cmath>

#include <fmt/core.h>

namespace corbel::cli {

std::string grouped(std::int64_t number) {
  std::string text = std::to_string(number);
  for (auto place = std::ssize(text) - 3; place > 0; place -= 3) text.insert(place, 1, ',');
  return text;
}

std::string counted(std::int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", std::round(seconds * 1e5) / 1e2);
  return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 1);
}

std::string describe(const Shape& shape) {
  return fmt::format("{} x {}, {}, {} {}", grouped(shape.rows), grouped(shape.columns),
                     shape.complex ? "complex" : "real", grouped(shape.entries),
                     shape.entries == 1 ? "entry" : "entries");
}

const char* describe(Kind kind, bool analysed_only) {
  if (kind == Kind::spd) {
    return analysed_only ? "spd, if Cholesky succeeds" : "spd (positive definite), by Cholesky";
  }
  if (kind == Kind::symmetric) return "symmetric, by LDL^T";
  return kind == Kind::hermitian ? "hermitian, by LDL^H" : "general, by LU";
}

const char* describe(Ordering ordering) {
  return ordering == Ordering::nested_dissection ? "nested dissection" : "minimum degree";
}

std::string labelled(std::string_view label, std::string_view value) {
  return fmt::format("{:<15} {}\n", label, value);
}

}  // namespace corbel::cli
