// A libFuzzer target: any bytes give a well-formed matrix or one of Corbel's errors.
#include <corbel/error.hpp>

#include <algorithm>
#include <vector>

#include <omp.h>

#include "io/assemble.hpp"
#include "io/npz.hpp"
#include "io/parse.hpp"
#include "io/shape.hpp"

namespace {

using namespace corbel;

/// A few valid bytes can describe an empty matrix whose offsets fill the memory.
constexpr Offset most_rows = 1 << 16;

/// Checksums stop nearly every mutation of a zip archive, so the arrays of an .npz are also taken
/// bare, each as "@@name=bytes".
std::vector<io::ZipMember> bare_members(std::string_view bytes) {
  std::vector<io::ZipMember> members;
  while (bytes.starts_with("@@")) {
    const std::string_view member = bytes.substr(2, bytes.find("@@", 2) - 2);
    const std::string_view name = member.substr(0, member.find('='));
    const std::string_view data = member.substr(std::min(name.size() + 1, member.size()));
    members.push_back({std::string(name) + ".npy", {data.begin(), data.end()}});
    bytes.remove_prefix(2 + member.size());
  }
  return members;
}

void read(std::string_view bytes, FilePart part) {
  MatrixFile file;
  try {
    io::Contents contents =
        bytes.starts_with("@@") ? io::parse_npz(bare_members(bytes)) : io::parse(bytes, "", part);
    if (contents.rows > most_rows) return;
    file = io::assemble(std::move(contents));
  } catch (const Error&) {
    return;
  }
  std::visit([](const auto& a) { io::check_shape(a); }, file.matrix);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  omp_set_num_threads(1);
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  read(bytes, size % 2 == 0 ? FilePart::matrix : FilePart::right_hand_sides);
  return 0;
}
