// Numerical trouble. Clients exit on a bad status, so it goes to CUDSS_DATA_INFO, the log and,
// once, standard error. It fails the call only if CORBEL_CUDSS_ON_TROUBLE says so.
#pragma once

#include <corbel/error.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "data.hpp"

namespace corbel::cudss {

/// Gathers the trouble of one call, which first finishes its work on all members.
class Trouble {
 public:
  explicit Trouble(System& system) : system_(system) {}

  /// Runs work on a member, whose arguments have been checked. Returns false if its numbers made
  /// that impossible.
  template <class Work>
  bool attempt(std::int64_t member, Work&& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      note(member, error.status(), error.what());
      return false;
    }
  }

  /// Throws again what is not numerical, such as a lack of memory.
  void note(std::int64_t member, Status status, const std::string& message, std::int64_t info = 1);
  /// Notes what the last factorization or solve found in these members.
  void read_reports(std::span<const std::int64_t> members);
  /// Notes what asynchronous work found, for which it waits.
  void read_asynchronous_status();
  /// Tells the user, in the way that they chose.
  void conclude() const;

 private:
  System& system_;
  std::optional<Error> first_;
};

/// For a system that is about to go.
void warn_of_unread_trouble(System& system) noexcept;

/// A number whose bytes are all this is NaN, in either precision.
inline constexpr std::byte nan_byte{0xff};

/// The mark of an answer that could not be had.
void fill_with_nan(const System& system, Block block);

}  // namespace corbel::cudss
