#include "numeric/distributed/resources.hpp"

namespace corbel::distributed {
namespace {

/// Enough vectors to reach the speed of matrix products.
constexpr int host_sweep_width = 32;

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
      plan_(card ? distribution::GpuNeeds(share, scalar_bytes()).plan(card->capacity())
                 : distribution::GpuPlan{std::vector<Lodging>(share.subtrees.size()),
                                         host_sweep_width}) {}

const Site& Resources::site_beside_subtrees(Offset bytes) const {
  if (!card) return host;
  const bool fits =
      card->site().held_bytes() + bytes <= plan_.unpromised && bytes + plan_.sweep_bytes <= room();
  return fits ? card->site() : overflow;
}

const Site& Resources::site_for_copy(const Site& site, Offset bytes) const {
  return site.is_host() || bytes <= room() ? site : overflow;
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
  const Offset excess = card->site().held_bytes() - plan_.unpromised;
  evict(pieces, std::max(room() + excess, plan_.sweep_bytes));
}

}  // namespace corbel::distributed
