// Vertex separators by the multilevel method: coarsen, bisect, and refine on the way back.
#pragma once

#include "ordering/dissection/separator.hpp"

namespace corbel::dissection {

/// What a run minimizes on the coarse levels. Cut edges suit most meshes; separator weight suits
/// graphs in which a few vertices cover many edges.
enum class Guide : std::uint8_t { edges, vertices };

/// One search for a separator.
struct Run {
  Guide guide = Guide::edges;
  Separator separator;  ///< The result, in the caller's memory.
};

/// Makes the runs, which share the finest levels. Each is the best of `starts` on the coarse ones.
void separate_multilevel(const Subgraph& graph, std::span<Run> runs, Index starts,
                         std::uint32_t seed, Team& team);

}  // namespace corbel::dissection
