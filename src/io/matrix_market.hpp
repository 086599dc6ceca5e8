// Parses Matrix Market text: coordinate and array, every field and every symmetry.
#pragma once

#include <string_view>

#include "io/contents.hpp"

namespace corbel::io {

/// Whether the banner comes before anything but blank lines and comments.
bool is_matrix_market(std::string_view text);

Contents parse_matrix_market(std::string_view text);

/// Given only the start of a file, throws if its header is there and asks for too much.
void check_matrix_market_start(std::string_view text);

}  // namespace corbel::io
