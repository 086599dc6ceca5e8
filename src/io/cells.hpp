// The cells of a line of text or CSV, and the numbers in them.
#pragma once

#include <complex>
#include <optional>
#include <string_view>
#include <vector>

namespace corbel::io {

struct Cell {
  std::string_view text;  ///< without quotes and surrounding blanks
  bool quoted = false;
};

/// The separator that a line of numbers uses: ';', ',', '|', '\t', or ' ' for any blanks.
char find_separator(std::string_view line);

/// Replaces `cells` by those of `line`, less a comment and any empty cells at the end.
void split_cells(std::string_view line, char separator, std::vector<Cell>& cells);

/// Whether a line holds no data: it is blank, only separators, or a comment.
bool is_filler(std::string_view line);

/// Whether a line starts with a number, or a mark for a missing one, and not with a name.
bool starts_with_value(std::string_view line);

struct CellValue {
  std::complex<double> number;
  bool complex = false;
};

/// A real number, or a complex one such as 1+2j, (1+2j) or 1 + 2i.
std::optional<CellValue> parse_cell(std::string_view text, bool decimal_comma);

}  // namespace corbel::io
