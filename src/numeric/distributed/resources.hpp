// A rank's processors and memory, and how a GPU's memory is shared out.
#pragma once

#include <span>

#include "numeric/distributed/card.hpp"
#include "numeric/distributed/piece.hpp"
#include "symbolic/distribution/gpu_plan.hpp"

namespace corbel::distributed {

using distribution::Lodging;

class Resources {
 public:
  Resources(const distribution::Share& share, Type scalar, Device device,
            const ExecutorSettings& settings, std::shared_ptr<cpu::MemoryBudget> host_budget);

  /// The GPU's site or, without one, the host.
  [[nodiscard]] const Site& best() const { return card ? card->site() : host; }
  [[nodiscard]] Lodging lodging(std::size_t subtree) const { return plan_.lodgings[subtree]; }
  /// The most vectors that this rank can sweep at once.
  [[nodiscard]] int sweep_width() const { return plan_.sweep_width; }
  [[nodiscard]] int scalar_bytes() const { return static_cast<int>(size_of(type)); }

  /// For a piece that must leave the subtrees all that they were promised.
  [[nodiscard]] const Site& site_beside_subtrees(Offset bytes) const;
  /// For a copy of a piece from `site`, while the subtrees rest.
  [[nodiscard]] const Site& site_for_copy(const Site& site, Offset bytes) const;

  /// Whether the GPU has that much free, and enough for the sweeps.
  [[nodiscard]] bool has_room(Offset bytes) const {
    return std::max(bytes, plan_.sweep_bytes) <= room();
  }
  /// Whether `evict` would free that much.
  [[nodiscard]] bool could_free(Offset bytes) const;
  /// Moves pieces to the host, in their order, until that much is free.
  void evict(std::span<Piece* const> pieces, Offset bytes) const;
  /// The same, until the sweeps have what they need.
  void evict_for_sweeps(std::span<Piece* const> pieces) const;

  Type type;
  int threads;
  std::shared_ptr<cpu::MemoryBudget> budget;
  Site host;
  /// The host again, for what a GPU has no room for.
  Site overflow;
  std::unique_ptr<Card> card;  ///< null on a CPU

 private:
  [[nodiscard]] Offset room() const { return card->capacity() - card->held_bytes(); }

  distribution::GpuPlan plan_;  ///< a CPU has all subtrees on the host
};

}  // namespace corbel::distributed
