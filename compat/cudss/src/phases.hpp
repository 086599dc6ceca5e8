// The phases of cudssExecute.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "config.hpp"
#include "data.hpp"
#include "handle.hpp"

namespace corbel::cudss {

/// The arguments of cudssExecute. Only a phase that needs a matrix looks at it.
struct Call {
  cudssContext& handle;
  const cudssConfig& config;
  cudssData& data;
  cudssMatrix_t a;
  cudssMatrix_t x;
  cudssMatrix_t b;
};

/// Corbel's options for the caller's config, data and matrix.
Options make_options(const Call& call, const cudssMatrix& a);

/// Replaces the data object's system. Without a `device`, the place of the arrays decides.
void analyse(const Call& call, std::optional<Device> device = {});
void factor(const Call& call, bool again);
/// `steps` are the CUDSS_PHASE_SOLVE bits.
void solve(const Call& call, int steps);

/// The members that the call concerns, by UBATCH_INDEX and UBATCH_MASK. The engine is told of them.
std::vector<std::int64_t> select_members(const Call& call, System& system);

/// Whether a factorization or solve is only to be enqueued.
bool only_enqueues(const System& system);

/// The parts of a dense matrix that belong to the members, whose `rows` are checked. Those of a
/// uniform batch follow each other.
std::vector<Block> blocks_of(cudssMatrix_t matrix, const char* role, const System& system,
                             Coverage coverage, std::optional<std::int64_t> rows = {});

}  // namespace corbel::cudss
