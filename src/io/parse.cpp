#include "io/parse.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "io/archive.hpp"
#include "io/gzip.hpp"
#include "io/harwell_boeing.hpp"
#include "io/matrix_market.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "io/table.hpp"
#include "io/text.hpp"

namespace corbel::io {
namespace {

namespace fs = std::filesystem;

/// Enough for a .tar.gz that a download has compressed again; an archive can contain itself.
constexpr int most_layers = 4;

std::string extension_of(std::string_view name) {
  fs::path path = lower_case(name);
  while (path.extension() == ".gz" || path.extension() == ".bz2") path = path.stem();
  return path.extension().string();
}

/// Names the formats that users try and Corbel does not read.
void refuse_foreign_format(std::string_view bytes) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> formats{{
      {"MATLAB ", "a MATLAB file; save the matrix as Matrix Market, or with scipy.sparse.save_npz"},
      {"\x89HDF", "an HDF5 file; save the matrix as Matrix Market, or with scipy.sparse.save_npz"},
      {"\xFD\x37zXZ", "compressed by xz; decompress it first"},
      {"\x28\xB5\x2F\xFD", "compressed by zstd; decompress it first"},
      {"version https://git-lfs", "a Git LFS pointer; get the data with 'git lfs pull'"},
      {"<!DOCTYPE", "a web page, not a matrix; download it again"},
  }};
  for (const auto& [magic, description] : formats) {
    if (bytes.starts_with(magic)) throw InputError(fmt::format("the file is {}", description));
  }
}

Contents parse_text(std::string_view bytes, std::string_view name, FilePart part) {
  std::string storage;
  const std::string_view text = plain_text(bytes, storage);
  if (is_matrix_market(text)) return parse_matrix_market(text);
  if (is_harwell_boeing(text)) return parse_harwell_boeing(text, part);
  refuse_foreign_format(bytes);

  Lines lines(text);
  const std::string_view first = lines.next_filled();
  if (first.empty()) throw InputError("the file is empty");
  const std::string extension = extension_of(name);
  const bool named_table = extension == ".csv" || extension == ".tsv" || extension == ".txt";
  if (named_table || (part == FilePart::right_hand_sides && extension != ".mtx")) {
    return parse_table(text);
  }
  fail_at(lines.number(),
          fmt::format("{} does not start a Matrix Market, Harwell-Boeing, Rutherford-Boeing, .npz "
                      "or .npy file; Matrix Market starts with a line such as '%%MatrixMarket "
                      "matrix coordinate real general'",
                      quote(first)));
}

/// The SuiteSparse collection keeps a matrix in NAME/NAME.mtx or .rb, and its right-hand sides in
/// NAME/NAME_b.mtx. Any other archive must hold one file.
const Member& choose_member(const std::vector<Member>& members, FilePart part) {
  std::vector<const Member*> visible;
  std::vector<const Member*> named;
  std::string list;
  for (const Member& member : members) {
    const fs::path path = member.name;
    if (path.filename().string().starts_with('.')) continue;
    visible.push_back(&member);
    list += fmt::format(" {}", quote(member.name));
    const std::string wanted =
        path.parent_path().filename().string() + (part == FilePart::matrix ? "" : "_b");
    if (path.stem() == wanted && path.extension() != ".txt") named.push_back(&member);
  }
  if (named.size() == 1) return *named.front();
  if (visible.size() == 1) return *visible.front();
  constexpr std::size_t longest_list = 300;
  throw InputError(fmt::format(
      "the archive has no single file named {}; unpack it and name one of its {} files:{:.{}}",
      part == FilePart::matrix ? "NAME/NAME.mtx or .rb" : "NAME/NAME_b.mtx", visible.size(), list,
      longest_list));
}

void preview(std::string_view start) {
  constexpr std::size_t tar_header_bytes = 512;
  check_matrix_market_start(is_tar(start) ? start.substr(tar_header_bytes) : start);
}

Contents parse_layer(std::string_view bytes, std::string_view name, FilePart part, int layers);

Contents parse_archive(const std::vector<Member>& members, FilePart part, int layers) {
  const Member& member = choose_member(members, part);
  try {
    return parse_layer(member.bytes, member.name, part, layers + 1);
  } catch (const InputError& error) {
    throw InputError(fmt::format("in {}: {}", quote(member.name), error.what()));
  }
}

Contents parse_zip(std::string_view bytes, FilePart part, int layers) {
  const std::vector<ZipMember> members = unzip(bytes);
  std::vector<Member> files;
  for (const ZipMember& member : members) {
    if (member.name.ends_with(".npy")) return parse_npz(members);
    if (member.name == "[Content_Types].xml" || member.name == "mimetype") {
      throw InputError("the file is a spreadsheet or other document; save it as CSV");
    }
    files.push_back({member.name, view(member.bytes)});
  }
  return parse_archive(files, part, layers);
}

Contents parse_layer(std::string_view bytes, std::string_view name, FilePart part, int layers) {
  if (layers > most_layers) throw InputError("the file is packed too many times; unpack it first");
  if (is_gzip(bytes)) return parse_layer(view(gunzip(bytes, preview)), name, part, layers + 1);
  if (is_bzip2(bytes)) return parse_layer(view(bunzip2(bytes, preview)), name, part, layers + 1);
  if (is_zip(bytes)) return parse_zip(bytes, part, layers);
  if (is_npy(bytes)) return parse_npy(bytes);
  if (is_tar(bytes)) return parse_archive(list_tar(bytes), part, layers);
  return parse_text(bytes, name, part);
}

}  // namespace

Contents parse(std::string_view bytes, std::string_view name, FilePart part) {
  return parse_layer(bytes, name, part, 0);
}

}  // namespace corbel::io
