// Factorization with threshold pivoting and delayed pivots: a launch for each level of the tree,
// and no wait until the last. Only if a pool overflows is it enlarged and the work done again.
#pragma once

#include "numeric/cuda/delayed/plan.hpp"
#include "numeric/cuda/factor/local.hpp"

namespace corbel::cuda {

template <class T>
class DelayedFactorization {
 public:
  DelayedFactorization(Context& context, const Structure& structure)
      : context_(context), structure_(structure), plan_(delayed::make_plan(structure)) {
    planned_.assign(plan_.fronts);
    tickets_.assign(plan_.tickets);
    children_.assign(structure.child_list);
    update_positions_.assign(structure.update_positions);
    fronts_.reserve(structure.fronts());
    capacity_ = {with_slack(plan_.undelayed.factors), with_slack(plan_.undelayed.positions),
                 with_slack(plan_.undelayed.workspace)};
  }

  Elimination factor(const AssemblyMaps& maps, const T* values, PivotRule<T> rule,
                     bool delay_past_border, FactorStore<T>& store) {
    delays_past_border_ = delay_past_border && structure_.border > 0;
    if (delays_past_border_) make_room_to_postpone(0);
    delayed::Demand demand = attempt(maps, values, rule, store);
    while (demand.overflow != 0) {
      enlarge(capacity_.factors, demand.factors);
      enlarge(capacity_.positions, demand.positions);
      enlarge(capacity_.workspace, demand.workspace);
      if (demand.postponed > postponed_capacity_) make_room_to_postpone(demand.postponed);
      demand = attempt(maps, values, rule, store);
    }
    Array<delayed::PanelRecord> records(demand.panels);
    Array<Index> positions(demand.positions);
    context_.download(records.data(), panels_.data(),
                      records.size() * sizeof(delayed::PanelRecord));
    context_.download(positions.data(), positions_.data(), positions.size() * sizeof(Index));
    return delayed::chain_panels(structure_, records, positions);
  }

  /// Where the last front's update block is in the workspace.
  [[nodiscard]] Offset last_update_block() const { return capacity_.workspace; }

 private:
  /// Room for delays. The multiple keeps both ends of the workspace aligned.
  static Offset with_slack(Offset size) {
    return schedule::round_up<Offset>(size + size / 2 + 1, 64);
  }

  static void enlarge(Offset& capacity, unsigned long long demand) {
    if (std::cmp_greater(demand, capacity)) capacity = with_slack(static_cast<Offset>(demand));
  }

  /// Running out costs a second attempt, and this much slack a few percent of the update block.
  void make_room_to_postpone(Index count) {
    postponed_capacity_ =
        std::max(postponed_capacity_, count + count / 2 + structure_.border / 32 + 2);
  }

  delayed::Demand attempt(const AssemblyMaps& maps, const T* values, PivotRule<T> rule,
                          FactorStore<T>& store) {
    const Offset sides = structure_.symmetric ? 1 : 2;
    // All panels of a front but its last are full.
    const Offset most_panels =
        Offset{structure_.fronts()} + structure_.n / (delayed::panel_width - 1);
    store.factors.reserve(sides * capacity_.factors);
    store.side_size = capacity_.factors;
    store.signs.reserve(2 * most_panels);
    store.workspace.reserve(capacity_.workspace +
                            sides *
                                schedule::triangle_size(structure_.border + postponed_capacity_));

    const std::size_t levels = plan_.levels.size();
    auto* demand = static_cast<delayed::Demand*>(
        store.reset(sizeof(delayed::Demand) + (levels + 1) * sizeof(delayed::LevelCounters) +
                    plan_.teams * sizeof(delayed::Team)));
    auto* counters = reinterpret_cast<delayed::LevelCounters*>(demand + 1) + 1;
    delayed::Arguments<T> arguments{.planned = planned_.data(),
                                    .children = children_.data(),
                                    .update_positions = update_positions_.data(),
                                    .rows_in_parent = maps.rows_in_parent.data(),
                                    .entries = maps.entries.data(),
                                    .values = values,
                                    .rule = rule,
                                    .output = store.output(),
                                    .panels = panels_.reserve(most_panels),
                                    .positions = positions_.reserve(capacity_.positions),
                                    .position_capacity = capacity_.positions,
                                    .workspace = store.workspace.data(),
                                    .workspace_capacity = capacity_.workspace,
                                    .border_block = store.workspace.data() + last_update_block(),
                                    .delays_past_border = delays_past_border_,
                                    .postponed_capacity = postponed_capacity_,
                                    .fronts = fronts_.data(),
                                    .teams = reinterpret_cast<delayed::Team*>(counters + levels),
                                    .demand = demand};
    for (const delayed::Level& level : plan_.levels) {
      arguments.tickets = tickets_.data() + level.first_ticket;
      arguments.leaders = level.leaders;
      arguments.blocks = level.blocks;
      arguments.counters = counters++;
      delayed::launch_level(context_, arguments, spill_);
      ++arguments.level;
    }
    delayed::Demand result{};
    context_.download(&result, demand, sizeof(result));
    return result;
  }

  Context& context_;
  const Structure& structure_;
  delayed::Plan plan_;
  delayed::Capacity capacity_;
  bool delays_past_border_ = false;
  Index postponed_capacity_ = 0;
  Buffer<delayed::PlannedFront> planned_{context_};
  Buffer<Index> tickets_{context_};
  Buffer<Index> children_{context_};
  Buffer<Index> update_positions_{context_};
  Buffer<delayed::Front<T>> fronts_{context_};
  Buffer<delayed::PanelRecord> panels_{context_};
  Buffer<Index> positions_{context_};
  Buffer<std::byte> spill_{context_};
};

}  // namespace corbel::cuda
