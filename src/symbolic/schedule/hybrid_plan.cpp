#include "symbolic/schedule/hybrid_plan.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include "symbolic/schedule/placement.hpp"

namespace corbel::schedule {
namespace {

/// Smaller slices than this share of the factors would spend minutes passing update blocks on.
constexpr Offset most_slices = 256;
/// Slices are tried from a third of the device memory down, each two thirds of the last.
constexpr Offset largest_slice_share = 3;

/// The device's page tables have 8 bytes for every 4 KiB of pinned host memory.
constexpr Offset host_bytes_per_table_byte = 512;
/// The driver rounds those, and each allocation, up to 2 MiB. A small limit gives only a share.
constexpr Offset most_rounding_bytes = Offset{16} << 20;
constexpr Offset rounding_share = 32;

constexpr Offset no_limit = std::numeric_limits<Offset>::max();

// A model of time, in the bytes that the bus would move meanwhile. It only ranks plans.

/// An image is pinned, sent to the host, and fetched for two sweeps.
constexpr Offset image_trips = 4;
/// An update block goes there and back, at a lower rate, and kernels wait for it.
constexpr Offset block_trips = 6;
/// The card's own memory is this many times faster.
constexpr Offset device_speedup = 20;
/// A slice ends in a chain of tasks that leaves most of the card idle.
constexpr Offset slice_cost = Offset{128} << 20;

/// What the driver takes beyond the plan's allocations, if those come to `allocated` bytes.
Offset driver_bytes(const HybridPlan& plan, Offset allocated) {
  return plan.host_bytes() / host_bytes_per_table_byte +
         std::min(most_rounding_bytes, allocated / rounding_share);
}

/// What the plan could allocate in addition. It may be negative.
Offset spare_bytes(const HybridPlan& plan, Offset device_bytes) {
  return device_bytes - plan.allocated_bytes() - driver_bytes(plan, device_bytes);
}

/// Gives places in one region to things that each live through a range of slices.
class Packer {
 public:
  explicit Packer(std::size_t slices) : taken_(slices) {}

  /// The lowest place that is free for all that time, if it ends within `capacity`.
  std::optional<Offset> take(Offset bytes, Index first_slice, Index last_slice, Offset capacity) {
    std::vector<Range> others;
    for (Index s = first_slice; s <= last_slice; ++s) {
      others.insert(others.end(), taken_[s].begin(), taken_[s].end());
    }
    std::ranges::sort(others);
    Offset place = 0;
    for (const auto& [begin, end] : others) {
      if (place + bytes <= begin) break;
      place = std::max(place, end);
    }
    if (place + bytes > capacity) return std::nullopt;
    for (Index s = first_slice; s <= last_slice; ++s) taken_[s].emplace_back(place, place + bytes);
    size_ = std::max(size_, place + bytes);
    return place;
  }

  [[nodiscard]] Offset size() const { return size_; }

 private:
  using Range = std::pair<Offset, Offset>;

  std::vector<std::vector<Range>> taken_;
  Offset size_ = 0;
};

/// Waiting blocks that pass from one slice to the same other one, and so lie together.
struct Parcel {
  Index from;
  Index to;
  std::size_t first_block;
  std::size_t end_block;
  Offset bytes;
};

class Planner {
 public:
  Planner(const Structure& structure, int scalar_bytes)
      : structure_(structure), scalar_bytes_(scalar_bytes), depth_(depths(structure.parent)) {}

  /// Below it, the widest panel of some front would be narrower than a block column.
  [[nodiscard]] Offset smallest_slice() const {
    Offset total = 0;
    Offset largest_column = 0;
    for (Index f = 0; f < structure_.fronts(); ++f) {
      const Offset pivots = structure_.pivots(f);
      const Offset rows = pivots + structure_.updates(f);
      total += pivots * (rows - pivots / 2);
      largest_column = std::max(largest_column, rows * std::min<Offset>(pivots, block_size));
    }
    return std::max({total / most_slices, largest_column, Offset{block_size}}) * scalar_bytes_ *
           sides_of(structure_);
  }

  /// Also returns the cost. The plan takes more than `device_bytes` only for what it must have.
  [[nodiscard]] std::pair<HybridPlan, Offset> plan(Offset slice_bytes, Offset device_bytes) const {
    HybridPlan plan;
    plan.slices = cut_into_slices(structure_, depth_, scalar_bytes_, slice_bytes);
    size_fixed_parts(plan);
    const Offset block_cost = place_waiting_blocks(plan, device_bytes);
    choose_residents(plan, device_bytes);
    const Offset cost =
        block_cost + image_trips * plan.host_image_bytes + slice_cost * std::ssize(plan.slices);
    return {std::move(plan), cost};
  }

 private:
  [[nodiscard]] Offset image_bytes(const Slice& slice) const {
    return slice.sizes.image(sides_of(structure_));
  }

  void size_fixed_parts(HybridPlan& plan) const {
    for (const Slice& slice : plan.slices) {
      plan.host_image_bytes += image_bytes(slice);
      plan.slot_bytes = std::max(plan.slot_bytes, image_bytes(slice));
      plan.program_bytes = std::max(plan.program_bytes, slice.sizes.program);
      plan.workspace_bytes = std::max(plan.workspace_bytes, slice.sizes.arena);
      plan.vector_bytes = std::max(plan.vector_bytes, slice.sizes.vectors);
    }
    plan.workspace_bytes =
        std::max(plan.workspace_bytes, plan.vector_bytes - 2 * plan.program_bytes);
    const Offset sign_words = 2 * (Offset{structure_.fronts()} + blocks_for(structure_.n));
    plan.record_bytes = round_up(region_alignment + Offset{structure_.n} * scalar_bytes_ +
                                     sign_words * Offset{sizeof(unsigned)},
                                 region_alignment);
  }

  /// The slice that takes the update block of front f's piece in slice s. The border's stays.
  [[nodiscard]] Index taker(const HybridPlan& plan, Index s, Index f, const Piece& piece) const {
    if (piece.deferred > 0) return s + 1;
    if (structure_.parent[f] == none) return static_cast<Index>(plan.slices.size()) - 1;
    const auto slice =
        std::ranges::upper_bound(plan.slices, structure_.parent[f], {}, &Slice::end_front);
    return static_cast<Index>(slice - plan.slices.begin());
  }

  /// Lists the waiting blocks, each at its place in its parcel.
  std::vector<Parcel> list_parcels(HybridPlan& plan) const {
    std::vector<Parcel> parcels;
    for (Index s = 0; s < std::ssize(plan.slices); ++s) {
      for (Index f = plan.slices[s].first_front; f < plan.slices[s].end_front; ++f) {
        const Piece piece(structure_, plan.slices[s], f);
        if (!piece.is_root || piece.updates == 0) continue;
        const Index to = taker(plan, s, f, piece);
        if (parcels.empty() || parcels.back().from != s || parcels.back().to != to) {
          parcels.push_back({s, to, plan.waiting.size(), 0, 0});
        }
        plan.waiting.push_back({f, s, parcels.back().bytes});
        parcels.back().bytes += sides_of(structure_) * triangle_size(piece.updates) * scalar_bytes_;
        parcels.back().end_block = plan.waiting.size();
      }
    }
    return parcels;
  }

  /// Those that wait least have the first claim on the device. Returns their cost.
  Offset place_waiting_blocks(HybridPlan& plan, Offset device_bytes) const {
    std::vector<Parcel> parcels = list_parcels(plan);
    std::ranges::sort(parcels, {}, [](const Parcel& parcel) {
      return std::tuple(parcel.to - parcel.from, -parcel.bytes, parcel.first_block);
    });
    // Until it is known which go to the host, there must be room to map them all.
    Packer all(plan.slices.size());
    for (const Parcel& parcel : parcels) all.take(parcel.bytes, parcel.from, parcel.to, no_limit);
    plan.host_workspace_bytes = all.size();
    const Offset capacity =
        plan.workspace_bytes + std::max<Offset>(0, spare_bytes(plan, device_bytes));

    Packer device(plan.slices.size());
    Packer host(plan.slices.size());
    for (Index s = 0; s < std::ssize(plan.slices); ++s) {
      device.take(plan.slices[s].sizes.arena, s, s, no_limit);
    }
    Offset cost = 0;
    for (const Parcel& parcel : parcels) {
      const Offset bytes = round_up(parcel.bytes, region_alignment);
      std::optional<Offset> place = device.take(bytes, parcel.from, parcel.to, capacity);
      const bool is_on_host = !place;
      if (is_on_host) place = host.take(bytes, parcel.from, parcel.to, no_limit);
      cost += is_on_host ? block_trips * bytes : bytes / device_speedup;
      for (std::size_t k = parcel.first_block; k < parcel.end_block; ++k) {
        plan.waiting[k].place += place.value_or(0);
        plan.waiting[k].is_on_host = is_on_host;
      }
    }
    plan.workspace_bytes = std::max(plan.workspace_bytes, device.size());
    plan.host_workspace_bytes = host.size();
    return cost;
  }

  /// The last slices stay, since no later work would hide their way to the host.
  void choose_residents(HybridPlan& plan, Offset device_bytes) const {
    if (plan.host_image_bytes <= spare_bytes(plan, device_bytes) + 2 * plan.slot_bytes) {
      plan.slot_bytes = 0;
    }
    plan.resident_places.assign(plan.slices.size(), none);
    for (auto s = std::ssize(plan.slices) - 1; s >= 0; --s) {
      const Offset bytes = image_bytes(plan.slices[s]);
      if (bytes > spare_bytes(plan, device_bytes)) continue;
      plan.resident_places[s] = plan.resident_bytes;
      plan.resident_bytes += bytes;
      plan.host_image_bytes -= bytes;
    }
  }

  const Structure& structure_;
  int scalar_bytes_;
  Array<Index> depth_;
};

}  // namespace

Offset HybridPlan::device_bytes() const {
  return allocated_bytes() + driver_bytes(*this, allocated_bytes());
}

const WaitingBlock* HybridPlan::block_of(Index front, Index last_slice) const {
  const auto after = std::ranges::upper_bound(
      waiting, std::pair(front, last_slice), {},
      [](const auto& block) { return std::pair(block.front, block.slice); });
  return after != waiting.begin() && after[-1].front == front ? &after[-1] : nullptr;
}

HybridPlan plan_hybrid(const Structure& structure, int scalar_bytes, Offset device_bytes) {
  const Planner planner(structure, scalar_bytes);
  const Offset smallest = planner.smallest_slice();
  HybridPlan least = planner.plan(smallest, 0).first;
  if (device_bytes < least.device_bytes()) return least;
  std::optional<std::pair<HybridPlan, Offset>> best;
  for (Offset bytes = device_bytes / largest_slice_share;; bytes = bytes / 3 * 2) {
    auto trial = planner.plan(std::max(bytes, smallest), device_bytes);
    const bool fits = trial.first.device_bytes() <= device_bytes;
    if (best && (!fits || trial.second > best->second)) break;
    if (fits) best = std::move(trial);
    if (bytes <= smallest) break;
  }
  return std::move(best ? best->first : least);
}

}  // namespace corbel::schedule
