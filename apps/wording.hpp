// Numbers and choices as the reports word them.
#pragma once

#include <string>
#include <string_view>

#include "outcome.hpp"

namespace corbel::cli {

/// Such as 1,234,567.
std::string grouped(std::int64_t number);
/// Such as "1 row" or "1,200 rows".
std::string counted(std::int64_t number, std::string_view noun);
std::string duration(double seconds);

std::string describe(const Shape& shape);
const char* describe(Kind kind, bool analysed_only);
const char* describe(Ordering ordering);

/// A line of a text report.
std::string labelled(std::string_view label, std::string_view value);

}  // namespace corbel::cli
