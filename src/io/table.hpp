// Parses columns of numbers in text or CSV, under any title and header rows.
#pragma once

#include <string_view>

#include "io/contents.hpp"

namespace corbel::io {

Contents parse_table(std::string_view text);

}  // namespace corbel::io
