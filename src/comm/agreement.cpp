// How a failure on one rank becomes the same error on all.
#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include <fmt/core.h>

#include "comm/checksum.hpp"
#include "comm/endpoint.hpp"
#include "comm/group.hpp"

namespace corbel::comm {
namespace {

/// How one rank fared. Making one allocates nothing, since memory may be what ran out.
struct Verdict {
  enum Blame : int { none, released, own };

  Blame blame = none;
  Status status = Status::ok;
  std::array<char, 1008> text{};
  std::uint64_t seal = 0;

  [[nodiscard]] std::uint64_t expected_seal() const {
    return checksum(this, offsetof(Verdict, seal));
  }
};

Verdict make_verdict(Verdict::Blame blame, Status status, const char* text) {
  Verdict verdict{blame, status};
  std::strncpy(verdict.text.data(), text, verdict.text.size() - 1);
  verdict.seal = verdict.expected_seal();
  return verdict;
}

constexpr const char* no_memory = "host memory ran out; use more ranks, or a smaller problem";

Verdict judge(const std::exception_ptr& error) {
  try {
    if (error) std::rethrow_exception(error);
    return make_verdict(Verdict::none, Status::ok, "");
  } catch (const Released& cause) {
    return make_verdict(Verdict::released, Status::invalid_input, cause.what());
  } catch (const Error& cause) {
    return make_verdict(Verdict::own, cause.status(), cause.what());
  } catch (const std::exception& cause) {
    return make_verdict(Verdict::own, Status::interrupted, cause.what());
  } catch (...) {
    return make_verdict(Verdict::own, Status::interrupted, "an unknown exception");
  }
}

std::exception_ptr attempt(const std::function<void()>& work) {
  // Made beforehand, for the same reason.
  static const std::exception_ptr memory_error = std::make_exception_ptr(MemoryError(no_memory));
  try {
    work();
    return nullptr;
  } catch (const std::bad_alloc&) {
    return memory_error;
  } catch (const std::length_error&) {
    return memory_error;
  } catch (...) {
    return std::current_exception();
  }
}

[[noreturn]] void raise(Status status, const std::string& message) {
  switch (status) {
    case Status::invalid_input:
      throw InputError(message);
    case Status::singular:
      throw SingularError(message);
    case Status::not_positive_definite:
      throw NotPositiveDefiniteError(message);
    case Status::accuracy_not_reached:
      throw AccuracyError(message);
    case Status::out_of_memory:
      throw MemoryError(message);
    case Status::device_failure:
      throw DeviceError(message);
    case Status::interrupted:
      throw InterruptedError(message);
    default:
      throw CommunicationError(message);
  }
}

/// Some rank of the group has failed. `ranks` are the members' numbers in the communicator.
[[noreturn]] void raise_on_all(const Group& group, std::span<const int> ranks,
                               const std::string& transport, const std::exception_ptr& error) {
  const Verdict mine = judge(error);
  const std::vector<Verdict> all = group.all_gather(mine);
  if (std::ranges::any_of(all, [](const Verdict& v) { return v.seal != v.expected_seal(); })) {
    throw CommunicationError(transport +
                             ": data do not arrive intact; try another transport or network");
  }
  // What all ranks found alike keeps its own type, and names no rank.
  if (mine.blame == Verdict::own &&
      std::ranges::all_of(all, [&](const Verdict& v) { return v.seal == mine.seal; })) {
    std::rethrow_exception(error);
  }
  const auto cause = std::ranges::max_element(all, {}, &Verdict::blame);
  if (cause->blame == Verdict::none) {
    throw InputError("the ranks' messages do not match; all ranks must make the same calls");
  }
  raise(cause->status,
        fmt::format("on rank {}: {}", ranks[cause - all.begin()], cause->text.data()));
}

}  // namespace

void together(const Communicator& communicator, const std::function<void()>& body) {
  Endpoint& endpoint = *communicator.endpoint();
  if (endpoint.in_routine) return body();
  endpoint.enter();
  const std::exception_ptr error = attempt(body);
  endpoint.in_routine = false;

  const Endpoint::Departure departure = endpoint.leave(error != nullptr);
  endpoint.rejoin();
  if (departure.any_failed || error) {
    const Group world(communicator);
    raise_on_all(world, world.members(), communicator.transport(), error);
  }
  if (departure.unheard >= 0) {
    throw InputError(fmt::format(
        "rank {} sent data that rank {} did not expect; all ranks must make the same calls",
        departure.unheard, communicator.rank()));
  }
}

void Group::agree(const std::function<void()>& local) const {
  const std::exception_ptr error = attempt(local);
  int failures = error ? 1 : 0;
  sum(&failures, 1);
  if (failures != 0) raise_on_all(*this, members(), endpoint_->traits().name, error);
}

void Group::require_same(std::string_view routine, std::span<const Named> numbers) const {
  if (size() == 1) return;
  // Of one length for most calls, so that ranks in different routines still understand each other.
  constexpr std::size_t usual_count = 32;
  std::vector<std::int64_t> mine(std::max(usual_count, numbers.size() + 1));
  mine[0] = static_cast<std::int64_t>(checksum(routine.data(), routine.size()));
  std::ranges::transform(numbers, mine.begin() + 1, &Named::value);
  std::vector<std::int64_t> all(mine.size() * size());
  all_gather(mine.data(), all.data(), mine.size());

  for (std::size_t k = 0; k <= numbers.size(); ++k) {
    for (int peer = 1; peer < size(); ++peer) {
      const std::int64_t theirs = all[peer * mine.size() + k];
      if (theirs == all[k]) continue;
      if (k == 0) {
        throw InputError(fmt::format(
            "ranks {} and {} are in different routines; all ranks must make the same calls",
            members()[0], members()[peer]));
      }
      throw InputError(
          fmt::format("{}: {} is {} on rank {} but {} on rank {}; it must be the same "
                      "on all ranks",
                      routine, numbers[k - 1].name, all[k], members()[0], theirs, members()[peer]));
    }
  }
}

}  // namespace corbel::comm
