// bzip2, tar and zip, through libarchive.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/buffer.hpp"

namespace corbel::io {

bool is_bzip2(std::string_view bytes);
bool is_tar(std::string_view bytes);
bool is_zip(std::string_view bytes);

Array<char> bunzip2(std::string_view bytes, const Preview& preview);

/// A regular file in an archive. It does not own its bytes.
struct Member {
  std::string name;
  std::string_view bytes;
};
std::vector<Member> list_tar(std::string_view bytes);

struct ZipMember {
  std::string name;
  Array<char> bytes;
};
std::vector<ZipMember> unzip(std::string_view bytes);

/// A file to put in a zip archive, in two pieces so that its data need not be copied.
struct ZipSource {
  std::string name;
  std::string header;
  std::string_view data;
};
void zip(std::span<const ZipSource> sources, const std::function<void(std::string_view)>& write);

}  // namespace corbel::io
