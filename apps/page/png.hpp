// A picture as a PNG file, and a file as a URL.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace corbel::cli {

struct Colour {
  unsigned rgb;
  double opacity;
};

/// A square whose pixels, row by row, are places in the palette.
std::string encode_png(int side, std::span<const std::uint8_t> pixels,
                       std::span<const Colour> palette);

/// A URL that holds the picture itself.
std::string data_url(std::string_view png);

}  // namespace corbel::cli
