// A Share as bytes. One list of its parts serves for counting, writing and reading.
#include <corbel/error.hpp>

#include <cstring>

#include "core/system.hpp"
#include "symbolic/distribution/share.hpp"

namespace corbel::distribution {
namespace {

/// Only counts if it has nowhere to write.
struct Writer {
  std::byte* out = nullptr;
  std::size_t size = 0;

  void bytes(const void* from, std::size_t count) {
    if (out != nullptr && count > 0) std::memcpy(out + size, from, count);
    size += count;
  }
  void length(const auto& list) {
    const std::size_t count = list.size();
    bytes(&count, sizeof(count));
  }
  static const Structure& structure_of(const Subtree& subtree) { return *subtree.structure; }
};

struct Reader {
  std::span<const std::byte> rest;

  void require(std::size_t count) const {
    if (count > rest.size()) throw InputError("a rank's share of the analysis arrived incomplete");
  }
  void bytes(void* to, std::size_t count) {
    require(count);
    if (count > 0) std::memcpy(to, rest.data(), count);
    rest = rest.subspan(count);
  }
  void length(auto& list) {
    std::size_t count = 0;
    bytes(&count, sizeof(count));
    require(count);
    system::resize_large(list, count);
  }
  static Structure& structure_of(Subtree& subtree) {
    const auto structure = std::make_shared<Structure>();
    subtree.structure = structure;
    return *structure;
  }
};

void pass_values(auto& stream, auto&... values) { (stream.bytes(&values, sizeof(values)), ...); }

void pass_arrays(auto& stream, auto&... arrays) {
  ((stream.length(arrays), stream.bytes(arrays.data(), std::span(arrays).size_bytes())), ...);
}

void pass_subtree(auto& stream, auto& subtree) {
  auto& s = stream.structure_of(subtree);
  pass_values(stream, subtree.parent, subtree.first_entry, s.n, s.border, s.symmetric,
              s.factor_nonzeros, s.cholesky_flops);
  pass_arrays(stream, subtree.positions, s.pivot_starts, s.parent, s.child_starts, s.child_list,
              s.update_starts, s.update_positions, s.update_in_parent, s.entry_starts, s.entries);
}

void pass_front(auto& stream, auto& front) {
  pass_values(stream, front.id, front.parent, front.grid, front.first_pivot, front.pivots,
              front.first_entry);
  pass_arrays(stream, front.update_positions, front.entries);
  stream.length(front.children);
  for (auto& child : front.children) {
    pass_values(stream, child.grid, child.is_top, child.index);
    pass_arrays(stream, child.rows_in_parent);
  }
}

void pass_share(auto& stream, auto& share) {
  pass_values(stream, share.rank, share.ranks, share.n, share.symmetric);
  pass_arrays(stream, share.sources, share.positions);
  stream.length(share.subtrees);
  for (auto& subtree : share.subtrees) pass_subtree(stream, subtree);
  stream.length(share.fronts);
  for (auto& front : share.fronts) pass_front(stream, front);
}

}  // namespace

Offset packed_size(const Share& share) {
  Writer counter;
  pass_share(counter, share);
  return static_cast<Offset>(counter.size);
}

Array<std::byte> pack(const Share& share) {
  Array<std::byte> bytes;
  system::resize_large(bytes, packed_size(share));
  Writer writer{bytes.data()};
  pass_share(writer, share);
  return bytes;
}

Share unpack(std::span<const std::byte> bytes) {
  Share share;
  Reader reader{bytes};
  pass_share(reader, share);
  return share;
}

}  // namespace corbel::distribution
