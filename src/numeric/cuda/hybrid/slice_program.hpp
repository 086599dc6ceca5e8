// The schedule of one slice's factorization, ready to be copied to the device.
#pragma once

#include <vector>

#include "numeric/cuda/hybrid/packet.hpp"
#include "symbolic/schedule/descriptors.hpp"
#include "symbolic/schedule/hybrid_plan.hpp"

namespace corbel::cuda {

/// On the device the packet is followed by the rest of the slice's entries, by their values, and by
/// the tickets and counters.
struct SliceProgram {
  /// `depth` is that of every front, and `crowd` is as for `list_tasks`.
  SliceProgram(const Structure& structure, std::span<const Index> depth,
               const schedule::HybridPlan& plan, Index slice, int scalar_bytes, Index crowd);

  /// Kernels find update blocks by their distance from the device's workspace, even those in the
  /// host's. This says how many scalars lie between the two.
  void set_host_distance(Offset scalars);

  Packet packet;
  Packed<schedule::Task> tasks;
  Packed<schedule::FrontDescriptor> fronts;
  Packed<schedule::ChildLink> children;
  Packed<Index> splits;
  Packed<Offset> entry_starts;
  Packed<Index> rows_in_parent;
  /// The packet ends with those of a later panel, which counts its rows from its own first pivot.
  Packed<FrontEntry> entries;
  Packed<std::byte> values;
  Packed<unsigned long long> tickets;
  Packed<int> finished_children;
  Packed<int> finished_levels;
  Packed<int> finished_columns;
  Offset size = 0;

  /// In Structure::entries.
  Offset first_entry = 0;
  Offset first_unpacked_entry = 0;
  Offset end_entry = 0;

  std::vector<schedule::Launch> launches;
  Index block_columns = 0;

 private:
  std::vector<Packed<Offset>> places_on_host_;
  Offset host_distance_ = 0;
};

}  // namespace corbel::cuda
