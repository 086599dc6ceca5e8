// The intake of one triangle in sorted CSR or CSC, which needs no sorting of its own.
#pragma once

#include <optional>

#include "core/intake.hpp"

namespace corbel {

/// Mirrors a checked pattern. Returns nothing unless it is compressed, its indices ascend and keep
/// to the stated triangle, and with `whole_diagonal`, each diagonal entry is there.
std::optional<Intake> mirror_if_ordered(const SparsePattern& given, bool whole_diagonal,
                                        int threads);

}  // namespace corbel
