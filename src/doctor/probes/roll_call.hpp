// Plain MPI that never waits for ever, and a roll call after each step, which finds the culprit.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "comm/mpi/corbel_mpi.h"
#include "core/stopwatch.hpp"

namespace corbel::doctor {

/// How a step went on a rank. A rank that waits is the victim of one that is silent, and so on, so
/// the first of these that occurs takes the blame.
enum class Outcome : char { crashed, silent, failed, waited, passed };

struct Culprit {
  int rank;
  std::string deed;  ///< such as "crashed (SIGSEGV)"
};

/// All ranks of the job. An operation that is given up keeps its buffers, so they must live as long
/// as this does. Failures of MPI throw CommunicationError.
class RollCall {
 public:
  /// Starts MPI. No operation is waited for longer than `timeout`.
  explicit RollCall(double timeout);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Runs `work` as one step on all ranks. If it did not pass on all, rank 0 gets the culprit, and
  /// the others give up in time, with one that means nothing.
  std::optional<Culprit> run_step(const std::function<void()>& work);

  /// The `bytes` of each rank, in rank order, on all ranks or on rank 0 alone.
  void all_gather(const void* mine, void* all, int bytes);
  void gather(const void* mine, void* all, int bytes);

  /// Tells rank 0 how the present step went here. A crashing rank may call it.
  void answer(Outcome outcome, std::string_view detail);

  void finalize();

 private:
  struct Answer {
    Outcome outcome = Outcome::silent;
    std::array<char, 400> detail{};
  };
  using Request = corbel_mpi_request*;

  bool has_ended(Request& request) const;
  /// Throws if the request outlasts the timeout, or if rank 0 hears meanwhile of a crash.
  void wait(Request& request);
  bool hears_of_crash();
  std::optional<Culprit> find_culprit();
  /// Rank 0 lets the others go on. Returns false if they wait for that in vain.
  bool share_verdict();

  const corbel_mpi_table& mpi_;
  double timeout_;
  corbel_mpi_link* link_ = nullptr;
  int rank_ = 0;
  int size_ = 1;
  Stopwatch step_time_;
  Answer own_;
  char verdict_ = 0;
  std::vector<Answer> answers_;    ///< on rank 0
  std::vector<Request> expected_;  ///< the receives of those
};

}  // namespace corbel::doctor
