#include "io/gzip.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <memory>
#include <new>

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>

namespace corbel::io {
namespace {

/// The largest window, and a gzip header and trailer around the data.
constexpr int gzip_window_bits = MAX_WBITS + 16;

/// Runs `step` once from `input` to `output`, and removes what it consumed and filled from each.
template <class Step>
int advance(z_stream& stream, std::string_view& input, std::span<char>& output, const Step& step) {
  const auto available = static_cast<uInt>(std::min(input.size(), longest_zlib_piece));
  const auto room = static_cast<uInt>(std::min(output.size(), longest_zlib_piece));
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = available;
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = room;
  const int status = step();
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  input.remove_prefix(available - stream.avail_in);
  output = output.subspan(room - stream.avail_out);
  return status;
}

}  // namespace

Array<char> gunzip(std::string_view bytes, const Preview& preview) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);

  bool finished = false;
  const auto read = [&](std::span<char> output) {
    const std::size_t room = output.size();
    while (!finished && !output.empty()) {
      const int status =
          advance(stream, bytes, output, [&] { return inflate(&stream, Z_NO_FLUSH); });
      if (status == Z_STREAM_END) {
        finished = !is_gzip(bytes);
        inflateReset(&stream);
      } else if (status == Z_BUF_ERROR) {
        throw InputError(
            "the gzip data ends early: the file is truncated; copy or download it again");
      } else if (status != Z_OK) {
        throw InputError(fmt::format("the gzip data is damaged ({}); copy or download it again",
                                     stream.msg != nullptr ? stream.msg : "unknown fault"));
      }
    }
    return room - output.size();
  };
  return read_all(read, preview);
}

std::string gzip(std::string_view bytes) {
  constexpr int default_memory_level = 8;
  z_stream stream{};
  // Higher levels take several times as long, for files a fifth smaller.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window_bits, default_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, deflateEnd);
  std::string member(deflateBound(&stream, bytes.size()), '\0');
  std::span<char> room = member;
  // With that much room, one step finishes.
  advance(stream, bytes, room, [&] { return deflate(&stream, Z_FINISH); });
  member.resize(member.size() - room.size());
  return member;
}

}  // namespace corbel::io
