// A rank's processors and memory, and how a GPU's memory is shared out.
#pragma once

#include <span>

#include "numeric/distributed/card.hpp"
#include "numeric/distributed/front.hpp"
#include "symbolic/distribution/share.hpp"

namespace corbel::distributed {

/// Where a subtree is factored.
struct Lodging {
  enum class Kind { host, resident, hybrid };
  Kind kind = Kind::host;
  Offset bytes = 0;  ///< of the GPU's memory
};

/// Subtrees get what they need of a GPU if the largest top front then fits too. If not they become
/// hybrid, which costs less time than a top front on the host.
class Resources {
 public:
  Resources(const distribution::Share& share, Type scalar, Device device,
            const ExecutorSettings& settings, std::shared_ptr<cpu::MemoryBudget> host_budget);

  /// The GPU's site or, without one, the host.
  [[nodiscard]] const Site& best() const { return card ? card->site() : host; }
  [[nodiscard]] Lodging lodging(std::size_t subtree) const { return lodgings_[subtree]; }
  /// The most vectors that this rank can sweep at once.
  [[nodiscard]] int sweep_width() const { return sweep_width_; }

  /// For a piece that must leave the subtrees all that they were promised.
  [[nodiscard]] const Site& site_beside_subtrees(Offset bytes) const;
  /// For a copy of a piece from `site`, while the subtrees rest.
  [[nodiscard]] const Site& site_for_copy(const Site& site, Offset bytes) const;

  /// What a front takes of the GPU with its workspace.
  [[nodiscard]] Offset working_bytes(Front& front) const;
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
  void share_out(const distribution::Share& share);

  std::vector<Lodging> lodgings_;
  int sweep_width_;
  Offset sweep_bytes_ = 0;
  Offset unpromised_ = 0;  ///< what the subtrees and the sweeps leave
};

}  // namespace corbel::distributed
