#include "page/png.hpp"

#include <cmath>
#include <new>

#include <zlib.h>

namespace corbel::cli {
namespace {

std::string big_endian(unsigned long number, int bytes = 4) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> 8 * bytes);
  return text;
}

const Bytef* bytes_of(const std::string& text) {
  return reinterpret_cast<const Bytef*>(text.data());
}

std::string chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body + big_endian(crc32_z(0, bytes_of(body), body.size()));
}

std::string compressed(const std::string& data) {
  uLongf size = compressBound(data.size());
  std::string result(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(result.data()), &size, bytes_of(data), data.size()) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  return result.substr(0, size);
}

}  // namespace

std::string encode_png(int side, std::span<const std::uint8_t> pixels,
                       std::span<const Colour> palette) {
  std::string colours;
  std::string opacities;
  for (const Colour& colour : palette) {
    colours += big_endian(colour.rgb, 3);
    opacities += static_cast<char>(std::lround(255 * colour.opacity));
  }
  std::string rows;
  for (auto row = pixels.begin(); row != pixels.end(); row += side) {
    rows.append(1, '\0').append(row, row + side);  // the zero says that the row is not filtered
  }
  // 8 bits a pixel, from a palette; the standard compression and filters, and no interlacing.
  const std::string format{8, 3, 0, 0, 0};
  return "\x89PNG\r\n\x1a\n" + chunk("IHDR", big_endian(side) + big_endian(side) + format) +
         chunk("PLTE", colours) + chunk("tRNS", opacities) + chunk("IDAT", compressed(rows)) +
         chunk("IEND", "");
}

std::string data_url(std::string_view png) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string url = "data:image/png;base64,";
  for (std::size_t start = 0; start < png.size(); start += 3) {
    const std::string_view group = png.substr(start, 3);
    unsigned bits = 0;
    for (std::size_t k = 0; k < 3; ++k) {
      bits = bits << 8 | (k < group.size() ? static_cast<unsigned char>(group[k]) : 0);
    }
    for (std::size_t k = 0; k < 4; ++k) {
      url += k <= group.size() ? digits[bits >> (18 - 6 * k) & 63] : '=';
    }
  }
  return url;
}

}  // namespace corbel::cli
