#include "batch/roster.hpp"

#include <limits>

#include <fmt/core.h>

#include "core/given_pattern.hpp"
#include "solver/memory.hpp"

namespace corbel {

std::string about_member(Index member, std::string_view text) {
  return fmt::format("member {} (counting from 0): {}", member, text);
}

Roster::Roster(std::span<const SparsePattern> given, Offset count, CUstream_st* stream)
    : is_uniform(given.size() == 1) {
  if (count < 0 || count > std::numeric_limits<Index>::max()) {
    throw InputError(fmt::format("the batch has {} members; it may have 0 to 2^31 - 1", count));
  }
  require_host_memory("the batch", static_cast<double>(count) * sizeof(Member));
  patterns.reserve(given.size());
  for (const SparsePattern& pattern : given) {
    concerning_pattern(static_cast<Index>(patterns.size()),
                       [&] { patterns.emplace_back(pattern, stream); });
  }
  members.reserve(count);
  for (Index m = 0; m < count; ++m) {
    const Index pattern = is_uniform ? 0 : m;
    const Seat seat{m, static_cast<Index>(given[pattern].n), entry_count(given[pattern]), rows,
                    values};
    members.push_back({seat, pattern});
    rows += seat.rows;
    values += seat.values;
    has_one_size = has_one_size && seat.rows == members[0].seat.rows;
  }
}

Index Roster::checked(Offset member) const {
  if (member >= 0 && member < size()) return static_cast<Index>(member);
  throw InputError(
      fmt::format("there is no member {}; the batch has {}, counted from 0", member, size()));
}

void Roster::throw_failures(const char* call) const {
  const Member* first = nullptr;
  Index failures = 0;
  for (const Member& member : members) {
    if (!member.is_active || member.last_call.status == Status::ok) continue;
    if (failures++ == 0) first = &member;
  }
  if (first == nullptr) return;
  const std::string fault = about_member(first->seat.member, first->last_call.message);
  throw BatchError(first->last_call.status,
                   fmt::format("the {} failed for {} of {} members, first for {}", call, failures,
                               size(), fault));
}

void Roster::refuse(Index member, const char* fault) {
  throw InputError(about_member(member, fault));
}

}  // namespace corbel
