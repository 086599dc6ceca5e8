// The banner and size line of a Matrix Market file.
#pragma once

#include "io/contents.hpp"
#include "io/text.hpp"

namespace corbel::io {

struct MatrixMarketHeader {
  Contents contents;  ///< with no entries yet
  Offset entries = 0;
  int indices_per_entry = 2;  ///< 0 in an array, 1 in a sparse vector
  int numbers_per_entry = 1;  ///< 0 in a pattern, 2 if complex
  Offset size_line = 0;
};

constexpr bool starts_comment(char c) { return c == '%' || c == '#'; }

/// Consumes lines up to and including the banner. Returns what follows its first word.
std::optional<std::string_view> find_banner(Lines& lines);

/// Consumes lines up to and including the size line.
MatrixMarketHeader parse_matrix_market_header(Lines& lines);

}  // namespace corbel::io
