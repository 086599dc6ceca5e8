// The members of a batch: their patterns, and how each has fared.
#pragma once

#include <corbel/batch_solver.hpp>

#include <span>
#include <vector>

#include "batch/host_copy.hpp"

namespace corbel {

struct Member {
  Seat seat;
  Index pattern = 0;
  bool is_active = true;
  /// Whether the last factorization that it took part in came to an end, and then how.
  bool is_factored = false;
  Outcome factorization{};
  Outcome last_call{};

  [[nodiscard]] bool has_factors() const {
    return is_factored && factorization.status == Status::ok;
  }
};

/// Such as "member 3 (counting from 0): text".
std::string about_member(Index member, std::string_view text);

struct Roster {
  /// One pattern for all `count` members, or one for each.
  Roster(std::span<const SparsePattern> given, Offset count, CUstream_st* stream);

  [[nodiscard]] Index size() const { return static_cast<Index>(members.size()); }
  /// Throws InputError unless there is such a member.
  [[nodiscard]] Index checked(Offset member) const;
  /// Throws BatchError if the last call failed for any active member.
  void throw_failures(const char* call) const;

  /// Runs work on one member's arguments, and names the member in an InputError.
  template <class Work>
  static void concerning(Index member, Work&& work) {
    try {
      work();
    } catch (const InputError& error) {
      refuse(member, error.what());
    }
  }
  /// The same, unless all members share the pattern.
  template <class Work>
  void concerning_pattern(Index pattern, Work&& work) const {
    is_uniform ? work() : concerning(pattern, work);
  }

  /// Throws the InputError for a fault in one member's arguments.
  [[noreturn]] static void refuse(Index member, const char* fault);

  bool is_uniform;
  std::vector<PatternCopy> patterns;
  std::vector<Member> members;
  Offset rows = 0;  ///< of all members
  Offset values = 0;
  bool has_one_size = true;
};

}  // namespace corbel
