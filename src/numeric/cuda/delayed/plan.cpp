#include "numeric/cuda/delayed/plan.hpp"

#include <numeric>

#include "symbolic/schedule/levels.hpp"

namespace corbel::cuda::delayed {
namespace {

double work_of(const PlannedFront& front) {
  const double rows = front.pivots + front.updates;
  return rows * rows * (front.pivots + panel_width);
}

/// The fronts of a level share the card by their work, up to a helper for about every two tiles.
/// Roots collect what could be eliminated nowhere else, and may be far larger than planned.
Index helpers_for(const PlannedFront& front, double level_work) {
  constexpr double entries_a_helper = 2 * 128 * 64;
  constexpr double most_helpers = 255;
  const double rows = front.pivots + front.updates;
  const double share = most_helpers * work_of(front) / std::max(level_work, 1.0);
  return static_cast<Index>(front.is_root ? share
                                          : std::min(rows * rows / entries_a_helper, share + 1));
}

Array<PlannedFront> describe(const Structure& structure) {
  Array<PlannedFront> fronts(structure.fronts());
  for (Index f = 0; f < structure.fronts(); ++f) {
    fronts[f] = {.first_entry = structure.entry_starts[structure.pivot_starts[f]],
                 .end_entry = structure.entry_starts[structure.entry_end(f)],
                 .first_update = structure.update_starts[f],
                 .first_pivot = structure.pivot_starts[f],
                 .pivots = structure.pivots(f),
                 .updates = structure.updates(f),
                 .first_child = structure.child_starts[f],
                 .children = static_cast<Index>(structure.children(f).size()),
                 .is_root = structure.parent[f] == none};
  }
  return fronts;
}

}  // namespace

Plan make_plan(const Structure& structure) {
  Plan plan;
  plan.fronts = describe(structure);
  const schedule::Levels levels(structure.parent);
  Offset level_before = 0;
  for (Index level = 0; level < levels.count(); ++level) {
    const auto first = static_cast<Index>(plan.tickets.size());
    const auto leaders = static_cast<Index>(levels[level].size());
    plan.tickets.insert(plan.tickets.end(), levels[level].begin(), levels[level].end());
    double level_work = 0;
    for (const Index f : levels[level]) level_work += work_of(plan.fronts[f]);
    Offset workspace = 0;
    for (const Index f : levels[level]) {
      PlannedFront& front = plan.fronts[f];
      const Index helpers = helpers_for(front, level_work);
      if (helpers > 0) front.team = plan.teams++;
      plan.tickets.insert(plan.tickets.end(), helpers, f);

      const Index rows = front.pivots + front.updates;
      workspace += front_size(rows);
      for (Index done = 0; done == 0 || done < front.pivots; done += panel_width - 1) {
        plan.undelayed.factors +=
            Offset{rows - done} * std::min(panel_width - 1, front.pivots - done);
        plan.undelayed.positions += Offset{rows - done} * (structure.symmetric ? 1 : 2);
      }
    }
    plan.levels.push_back({first, leaders, static_cast<Index>(plan.tickets.size()) - first});
    plan.undelayed.workspace = std::max(plan.undelayed.workspace, workspace + level_before);
    level_before = workspace;
  }
  return plan;
}

Elimination chain_panels(const Structure& structure, std::span<const PanelRecord> records,
                         std::span<const Index> positions) {
  const auto count = static_cast<Index>(records.size());
  std::vector<Index> first_panel(structure.fronts() + 1, 0);
  for (const PanelRecord& record : records) ++first_panel[record.front + 1];
  std::partial_sum(first_panel.begin(), first_panel.end(), first_panel.begin());

  Elimination result{Array<schedule::Panel>(count), Array<Index>(count), Array<Index>(count), {}};
  std::vector<Index> next = first_panel;
  for (Index r = 0; r < count; ++r) {
    const PanelRecord& record = records[r];
    const Index k = next[record.front]++;
    const Index parent = structure.parent[record.front];
    result.sign_blocks[k] = r;
    result.panels[k] = {record.factors, record.pivots, record.rows - record.pivots, record.pivots,
                        record.rows};
    result.parent[k] = k + 1 < first_panel[record.front + 1] ? k + 1
                       : parent == none                      ? none
                                                             : first_panel[parent];
  }

  std::vector<Offset> first_update(count + 1, 0);
  for (Index k = 0; k < count; ++k)
    first_update[k + 1] = first_update[k] + result.panels[k].updates;
  result.sides.resize(structure.symmetric ? 1 : 2);
  Array<Index> local_row(structure.n);
  for (Offset s = 0; s < std::ssize(result.sides); ++s) {
    Elimination::Side& side = result.sides[s];
    const auto rows_of = [&](Index k) {
      const PanelRecord& record = records[result.sign_blocks[k]];
      return positions.subspan(record.positions + s * record.rows, record.rows);
    };
    const auto map_child = [&](Index child) {
      Index* rows = side.rows_in_parent.data() + first_update[child];
      for (const Index position : rows_of(child).subspan(result.panels[child].pivots))
        *rows++ = local_row[position];
    };
    side.rows_in_parent.resize(first_update.back());
    side.positions.reserve(positions.size() / result.sides.size());
    for (Index f = 0; f < structure.fronts(); ++f) {
      for (Index k = first_panel[f]; k < first_panel[f + 1]; ++k) {
        const std::span<const Index> rows = rows_of(k);
        side.positions.insert(side.positions.end(), rows.begin(), rows.end());
        for (Index i = 0; i < std::ssize(rows); ++i) local_row[rows[i]] = i;
        if (k > first_panel[f]) {
          map_child(k - 1);
        } else {
          for (const Index child : structure.children(f)) map_child(first_panel[child + 1] - 1);
        }
      }
    }
  }
  return result;
}

}  // namespace corbel::cuda::delayed
