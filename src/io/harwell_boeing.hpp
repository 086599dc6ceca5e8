// Parses Harwell-Boeing and Rutherford-Boeing text, assembled or elemental.
#pragma once

#include <corbel/io.hpp>

#include "io/contents.hpp"

namespace corbel::io {

bool is_harwell_boeing(std::string_view text);

/// A file that has no right-hand sides gives its matrix for either part.
Contents parse_harwell_boeing(std::string_view text, FilePart part);

}  // namespace corbel::io
