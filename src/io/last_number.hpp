// A file cut inside its last number still has all its entries; only the number's length shows it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/types.hpp"

namespace corbel::io {

/// Acts if `text` has no final line end, and its last number has fewer decimals than the long ones
/// that end the lines above. Throws if those are all alike, and otherwise adds a warning.
void check_last_number(std::string_view text, Offset last_line, std::vector<std::string>& warnings);

}  // namespace corbel::io
