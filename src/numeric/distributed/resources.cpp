#include "numeric/distributed/resources.hpp"

#include "symbolic/device_memory.hpp"

namespace corbel::distributed {
namespace {

/// Enough vectors to reach the speed of matrix products.
constexpr int host_sweep_width = 32;
/// Vectors take no more than one part in this many of a GPU, unless a single one does.
constexpr Offset vector_divisor = 8;

}  // namespace

Resources::Resources(const distribution::Share& share, Type scalar, Device device,
                     const ExecutorSettings& settings,
                     std::shared_ptr<cpu::MemoryBudget> host_budget)
    : type(scalar),
      threads(settings.threads),
      budget(std::move(host_budget)),
      host(make_host_site(threads, budget)),
      overflow(make_host_site(threads, budget)),
      card(device == Device::gpu ? open_card(settings) : nullptr),
      lodgings_(share.subtrees.size()),
      sweep_width_(host_sweep_width) {
  if (card) share_out(share);
}

void Resources::share_out(const distribution::Share& share) {
  const auto scalar = static_cast<int>(size_of(type));
  Offset top_bytes = 0;
  Offset longest = 0;
  for (const distribution::TopFront& top : share.fronts) {
    Front front(host, type, top.grid, share.rank, share.symmetric, 0, top.pivots, top.updates());
    top_bytes = std::max(top_bytes, working_bytes(front));
    longest = std::max<Offset>(longest, top.order());
  }

  Offset resident = 0;
  Offset least = 0;
  Offset swept_lines = 0;
  Offset most_entries = 0;
  Offset strip = 0;
  std::vector<Offset> smallest;
  for (std::size_t k = 0; k < lodgings_.size(); ++k) {
    const distribution::Subtree& subtree = share.subtrees[k];
    const Structure& structure = *subtree.structure;
    lodgings_[k] = {Lodging::Kind::resident, predict_gpu_factor_bytes(structure, scalar)};
    smallest.push_back(std::min(smallest_hybrid_bytes(structure, scalar), lodgings_[k].bytes));
    resident += lodgings_[k].bytes;
    least += smallest.back();
    swept_lines += structure.n + structure.update_starts.back();
    longest = std::max<Offset>(longest, structure.n);
    most_entries = std::max(most_entries, Offset{std::ssize(structure.entries)});
    if (subtree.parent == none) continue;
    const Index width = subtree_strip_width(share.fronts[subtree.parent].grid);
    strip = std::max(strip, Offset{structure.border} * std::min(width, structure.border));
  }

  const Offset vector_bytes = std::max<Offset>(swept_lines + longest, 1) * scalar;
  sweep_width_ = static_cast<int>(
      std::clamp<Offset>(card->capacity() / vector_divisor / vector_bytes, 1, card->sweep_width()));
  sweep_bytes_ = vector_bytes * sweep_width_;
  const Offset available = card->capacity() - std::max(sweep_bytes_, strip * scalar);
  // Once they are factored, subtrees give their workspace back.
  const Offset wanted = resident + most_entries * scalar;
  if (wanted <= available && resident + top_bytes <= card->capacity()) {
    unpromised_ = available - wanted;
    return;
  }

  const Offset given =
      std::min(available - (least + top_bytes <= available ? top_bytes : 0), resident);
  const double ratio =
      resident > least ? static_cast<double>(given - least) / static_cast<double>(resident - least)
                       : 0;
  unpromised_ = available;
  for (std::size_t k = 0; k < lodgings_.size(); ++k) {
    const Structure& structure = *share.subtrees[k].structure;
    const auto beyond = static_cast<double>(lodgings_[k].bytes - smallest[k]);
    const Offset bytes = smallest[k] + static_cast<Offset>(std::max(ratio, 0.0) * beyond);
    if (bytes > unpromised_) {
      lodgings_[k] = {};
    } else if (bytes >= smallest_hybrid_bytes(structure, scalar)) {
      lodgings_[k] = {Lodging::Kind::hybrid, bytes};
    }
    unpromised_ -= lodgings_[k].bytes;
  }
}

const Site& Resources::site_beside_subtrees(Offset bytes) const {
  if (!card) return host;
  const bool fits =
      card->site().held_bytes() + bytes <= unpromised_ && bytes + sweep_bytes_ <= room();
  return fits ? card->site() : overflow;
}

const Site& Resources::site_for_copy(const Site& site, Offset bytes) const {
  return site.is_host() || bytes <= room() ? site : overflow;
}

Offset Resources::working_bytes(Front& front) const {
  // Each axis has two panels on their way, with a buffer at either end, and a pivot search or a
  // round of assembly has four more at the front's full height. Index lists are the rest.
  constexpr Offset list_bytes = 256 << 10;
  const Layout& layout = front.layout;
  const Index panel = card->site().backend().tuning(front.order).panel;
  const Offset width = std::min(front.order, std::max(panel, 2 * layout.rows.block));
  const Offset lines =
      4 * (Offset{front.order} + layout.rows.local_size() + layout.columns.local_size());
  Offset bytes = lines * width * size_of(type) + list_bytes;
  for (const Piece* piece : front.pieces()) bytes += piece->bytes();
  return bytes;
}

bool Resources::could_free(Offset bytes) const {
  return room() + card->site().held_bytes() >= bytes;
}

void Resources::evict(std::span<Piece* const> pieces, Offset bytes) const {
  for (Piece* piece : pieces) {
    if (room() >= bytes) return;
    if (piece->memory && !piece->site.is_host()) piece->move_to(overflow);
  }
}

void Resources::evict_for_sweeps(std::span<Piece* const> pieces) const {
  if (!card) return;
  const Offset excess = card->site().held_bytes() - std::max<Offset>(unpromised_, 0);
  evict(pieces, std::max(room() + excess, sweep_bytes_));
}

}  // namespace corbel::distributed
