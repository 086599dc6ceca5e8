// gzip, through zlib: libarchive's gzip reader does not verify the checksum.
#pragma once

#include <string>
#include <string_view>

#include "io/buffer.hpp"

namespace corbel::io {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

/// Decompresses all the members of a gzip file.
Array<char> gunzip(std::string_view bytes, const Preview& preview);

/// Compresses at most `longest_zlib_piece` bytes into one member. Members may be concatenated.
std::string gzip(std::string_view bytes);

}  // namespace corbel::io
