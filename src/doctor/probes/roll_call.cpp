#include "doctor/probes/roll_call.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <chrono>
#include <thread>

#include <fmt/core.h>

#include "comm/mpi_library.hpp"

namespace corbel::doctor {
namespace {

enum Tag { answer_tag, verdict_tag, data_tag };

/// Rank 0 calls the roll for longer than any rank waits within a step, and the others wait for its
/// verdict for longer still. In timeouts.
constexpr double roll_call_patience = 1.5;
constexpr double verdict_patience = 1.75;

/// Thrown by an operation that other ranks did not finish.
struct Waited : CommunicationError {
  Waited() : CommunicationError("other ranks did not take part in time") {}
};

void require(const char* failure) {
  if (failure != nullptr) throw CommunicationError(failure);
}

/// Sleeps between tries, since ranks may outnumber cores.
bool poll(double seconds, const std::function<bool()>& is_done) {
  constexpr std::chrono::microseconds pause{200};
  for (const Stopwatch waited; !is_done(); std::this_thread::sleep_for(pause)) {
    if (waited.seconds() > seconds) return false;
  }
  return true;
}

}  // namespace

RollCall::RollCall(double timeout) : mpi_(comm::mpi_library().call), timeout_(timeout) {
  int world = 0;
  int has_initialized = 0;
  require(mpi_.start(&world, &has_initialized));
  Request opening = nullptr;
  require(mpi_.open(world, &link_, &rank_, &size_, &opening));
  wait(opening);
}

bool RollCall::has_ended(Request& request) const {
  if (request != nullptr) require(mpi_.test(&request));
  return request == nullptr;
}

bool RollCall::hears_of_crash() {
  bool heard = false;
  for (std::size_t rank = 0; rank < expected_.size(); ++rank) {
    heard |= has_ended(expected_[rank]) && answers_[rank].outcome == Outcome::crashed;
  }
  return heard;
}

void RollCall::wait(Request& request) {
  poll(timeout_, [&] { return has_ended(request) || hears_of_crash(); });
  if (request != nullptr) throw Waited();
}

void RollCall::all_gather(const void* mine, void* all, int bytes) {
  Request request = nullptr;
  require(mpi_.gather(link_, mine, all, bytes, &request));
  wait(request);
}

void RollCall::gather(const void* mine, void* all, int bytes) {
  std::vector<Request> requests(rank_ == 0 ? size_ + 1 : 1);
  require(mpi_.send(link_, 0, data_tag, mine, bytes, &requests.back()));
  for (int from = 0; rank_ == 0 && from < size_; ++from) {
    void* const place = static_cast<char*>(all) + static_cast<std::size_t>(from) * bytes;
    require(mpi_.receive(link_, from, data_tag, place, bytes, &requests[from]));
  }
  for (Request& request : requests) wait(request);
}

void RollCall::answer(Outcome outcome, std::string_view detail) {
  own_ = {outcome};
  detail.copy(own_.detail.data(), own_.detail.size() - 1);
  if (rank_ == 0) return;
  Request request = nullptr;
  if (mpi_.send(link_, 0, answer_tag, &own_, sizeof own_, &request) != nullptr) return;
  poll(timeout_, [&] { return request == nullptr || mpi_.test(&request) != nullptr; });
}

std::optional<Culprit> RollCall::run_step(const std::function<void()>& work) {
  step_time_ = {};
  if (rank_ == 0) {
    answers_.assign(size_, {});
    expected_.assign(size_, nullptr);
    for (int from = 1; from < size_; ++from) {
      require(
          mpi_.receive(link_, from, answer_tag, &answers_[from], sizeof(Answer), &expected_[from]));
    }
  }
  try {
    work();
    answer(Outcome::passed, {});
  } catch (const Waited&) {
    answer(Outcome::waited, {});
  } catch (const std::exception& error) {
    answer(Outcome::failed, error.what());
  }
  // After a failure the others are not told: MPI may be in no state for that, and they give up.
  std::optional<Culprit> culprit = rank_ == 0 ? find_culprit() : std::nullopt;
  if (!culprit && !share_verdict()) culprit = {0, "hung (its verdict did not reach the others)"};
  return culprit;
}

std::optional<Culprit> RollCall::find_culprit() {
  answers_[0] = own_;
  const double left = roll_call_patience * timeout_ - step_time_.seconds();
  poll(std::max(left, (roll_call_patience - 1) * timeout_),
       [&] { return hears_of_crash() || std::ranges::count(expected_, nullptr) == size_; });
  const auto first = std::ranges::min_element(answers_, {}, &Answer::outcome);
  const int rank = static_cast<int>(first - answers_.begin());
  const char* const detail = first->detail.data();
  switch (first->outcome) {
    case Outcome::crashed:
      return Culprit{rank, fmt::format("crashed ({})", detail)};
    case Outcome::silent:
      return Culprit{
          rank, fmt::format("hung or was killed (no answer in {:.0f} s)", step_time_.seconds())};
    case Outcome::failed:
      return Culprit{rank, fmt::format("failed ({})", detail)};
    case Outcome::waited:
      return Culprit{rank,
                     fmt::format("hung (no data in {:g} s, though all ranks are alive)", timeout_)};
    case Outcome::passed:
      break;
  }
  return std::nullopt;
}

bool RollCall::share_verdict() {
  std::vector<Request> requests(rank_ == 0 ? size_ - 1 : 1);
  for (int k = 0; k < std::ssize(requests); ++k) {
    require(rank_ == 0 ? mpi_.send(link_, k + 1, verdict_tag, &verdict_, 1, &requests[k])
                       : mpi_.receive(link_, 0, verdict_tag, &verdict_, 1, &requests[k]));
  }
  return poll(verdict_patience * timeout_, [&] {
    return std::ranges::all_of(requests, [&](Request& request) { return has_ended(request); });
  });
}

void RollCall::finalize() {
  mpi_.close(link_);
  mpi_.finalize();
}

}  // namespace corbel::doctor
