// Between the caller's pivots and Corbel's.
//
// cuSOLVERMp's samples give the array an entry for each local column, and ScaLAPACK's rule gives it
// the local rows and a block more. So pivots lie with A's columns where both sizes allow that, and
// otherwise with its rows, as Corbel's do.
#pragma once

#include <cstdint>
#include <vector>

#include "call.hpp"

namespace corbel::cusolvermp {

/// Collective. Whether any rank has an array: one that owns nothing may have been given null.
bool is_pivoting(const Call& call, const std::int64_t* callers);

/// Room for Corbel's, in host memory.
std::vector<std::int64_t> make_pivots(const Call& call, const dense::View& a);

// Both are collective.
void store_pivots(const Call& call, const dense::View& a, const std::vector<std::int64_t>& pivots,
                  std::int64_t* callers);
std::vector<std::int64_t> load_pivots(const Call& call, const dense::View& a,
                                      const std::int64_t* callers);

}  // namespace corbel::cusolvermp
