// Collects decompressed data whose size is not known, or not to be believed.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/types.hpp"

namespace corbel::io {

/// zlib counts bytes in 32 bits.
inline constexpr std::size_t longest_zlib_piece = 1 << 30;

/// Sees the start of a long stream, and may throw to spare the rest of the work.
using Preview = std::function<void(std::string_view start)>;

/// Calls `read`, which fills some of a span and returns how much, until it returns 0.
Array<char> read_all(const std::function<std::size_t(std::span<char>)>& read,
                     const Preview& preview = {});

inline std::string_view view(const Array<char>& bytes) { return {bytes.data(), bytes.size()}; }

}  // namespace corbel::io
