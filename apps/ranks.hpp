// The processes that mpirun or srun started, or this one alone.
#pragma once

#include <corbel/communicator.hpp>

#include <vector>

namespace corbel::cli {

/// Whether this process reports: it is rank 0 of an MPI job, or part of none.
bool is_first_rank();

/// Starts MPI only if there are several ranks.
Communicator join_ranks(Device device);

/// As Communicator::together, but a single process keeps its errors as they are.
void together(const Communicator& ranks, const std::function<void()>& body);

/// Every rank's `mine`, by rank.
template <class Value>
std::vector<Value> gather(const Communicator& ranks, const Value& mine) {
  std::vector<Value> all(ranks.size(), mine);
  if (ranks.size() > 1) ranks.all_gather(&mine, all.data(), sizeof mine);
  return all;
}

}  // namespace corbel::cli
