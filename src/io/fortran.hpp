// Reads numbers as a Fortran format such as (16I5) or (1P3D24.15) lays them out.
#pragma once

#include <string>

#include "io/text.hpp"

namespace corbel::io {

struct FortranFormat {
  std::string text;  ///< as the file has it
  Offset fields_per_line = 1;
  Offset width = 0;
  char letter = 'i';  ///< i, f, e, d or g
  Offset decimals = 0;
  Offset scale = 0;  ///< k of kP
};

/// The formats, each in parentheses, of the line numbered `number`.
std::vector<FortranFormat> parse_fortran_formats(std::string_view line, Offset number);

/// Read `count` numbers, starting on a new line. `what` names them in messages.
Array<double> read_reals(Lines& lines, const FortranFormat& format, Offset count,
                         std::string_view what);
/// These must be in [1, largest], and are returned in base 0.
Array<Offset> read_positions(Lines& lines, const FortranFormat& format, Offset count,
                             Offset largest, std::string_view what);

}  // namespace corbel::io
