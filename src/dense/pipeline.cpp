#include "dense/pipeline.hpp"

#include "dense/algorithms.hpp"
#include "dense/transfer.hpp"

namespace corbel::cyclic {
namespace {

/// The widest panel of a matrix that does not outweigh a rank's share of it, or else a message.
Index affordable_width(Mesh& mesh, const Tuning& tuning, Index rows, Index columns) {
  const Offset share = columns / mesh.all().size();
  const Offset affordable = std::max(share, tuning.message / std::max(rows, 1));
  return static_cast<Index>(std::clamp<Offset>(affordable, 1, tuning.panel));
}

}  // namespace

std::vector<Step> cut(Index count, Index widest, std::initializer_list<Axis> axes,
                      Direction direction) {
  std::vector<Step> steps;
  for (Index first = 0; first < count; first = steps.back().end()) {
    Index room = count - first;
    bool bounded = false;
    for (const Axis& axis : axes) {
      bounded = bounded || axis.run_end(first) - first < room;
      room = std::min(room, axis.run_end(first) - first);
    }
    // A block that is too wide is cut evenly, which leaves no sliver.
    const Index pieces = (room - 1) / widest + 1;
    const Index width = bounded ? (room - 1) / pieces + 1 : std::min(room, widest);
    steps.push_back({first, width, static_cast<int>(steps.size() % 2)});
  }
  if (direction == Direction::backward) std::reverse(steps.begin(), steps.end());
  return steps;
}

std::vector<Step> cut_operand(Mesh& mesh, const Axis& axis, Index length, Direction direction) {
  const Tuning tuning = mesh.backend().tuning(axis.size);
  const Axis followed = axis.block >= tuning.least_block ? axis : Axis::whole(axis.size);
  return cut(axis.size, affordable_width(mesh, tuning, length, axis.size), {followed}, direction);
}

void run_pipeline(Mesh& mesh, const std::vector<Step>& steps, const Stages& stages) {
  if (steps.empty()) return;
  Queue& main = mesh.queue();
  Queue& panel = mesh.backend().panel_queue();
  const auto meet = [&] {
    main.wait_for(panel);
    panel.wait_for(main);
  };
  // A GPU gets the long update first, since the host may have to wait in order to send the panel.
  // A CPU sends the panel first, so that it travels during the update.
  const bool update_first = mesh.backend().is_asynchronous();

  panel.wait_for(main);
  stages.prepare(steps.front());
  if (stages.receive) stages.receive(steps.front());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step step = steps[i];
    const bool more = i + 1 < steps.size();
    const Step next = more ? steps[i + 1] : Step{step.end()};
    meet();
    if (more && stages.update_next) stages.update_next(step, next);
    if (update_first) stages.update_rest(step, next);
    if (more) stages.prepare(next);
    if (!update_first) stages.update_rest(step, next);
    if (more && stages.receive) stages.receive(next);
  }
  meet();
}

Index gathered_width(Mesh& mesh, const Matrix& a) {
  // cuSOLVER's workspace is somewhat larger than the panel, and its size must fit an int.
  constexpr Index most_entries = 1 << 30;
  const Tuning tuning = mesh.backend().tuning(std::min(a.rows.size, a.columns.size));
  const Index widest = a.rows.ranks == 1
                           ? tuning.panel
                           : affordable_width(mesh, tuning, a.rows.size, a.columns.size);
  return std::clamp(most_entries / std::max(a.rows.size, 1), 1, widest);
}

void on_gathered(Mesh& mesh, Queue& queue, const Matrix& panel,
                 const std::function<void(Block)>& work) {
  if (!panel.columns.owns(0)) return;
  Workspace workspace(mesh, queue);
  const Axis rows = panel.rows.gathered_at(panel.rows.source);
  if (rows.matches(panel.rows)) {
    if (rows.owns(0)) work(panel.local);
    return;
  }
  // The other grid columns hold no entry on either side, so they have no part in this.
  const Matrix gathered = workspace.matrix(panel.type(), rows, panel.columns);
  Transfer(mesh, queue, panel, as_is, gathered).finish();
  if (rows.owns(0)) work(gathered.local);
  Transfer(mesh, queue, gathered, as_is, panel).finish();
}

void in_wide_blocks(Mesh& mesh, const Matrix& a, Diagonals where,
                    const std::function<void(const Matrix&)>& work) {
  // With fewer blocks a rank than this, the copy would be ill balanced and not pay.
  constexpr Index least_cycles = 2;
  const Index order = std::min(a.rows.size, a.columns.size);
  const Tuning tuning = mesh.backend().tuning(order);
  const auto narrow = [&](const Axis& axis) {
    return axis.ranks > 1 && axis.block < tuning.least_block;
  };
  const Index block =
      std::min(tuning.panel, order / least_cycles / std::max(a.rows.ranks, a.columns.ranks));
  if (!(narrow(a.rows) || narrow(a.columns)) || block < tuning.least_block) return work(a);

  Workspace workspace(mesh);
  const Index width = block / tuning.least_block * tuning.least_block;
  const Matrix copy = workspace.matrix(a.type(), a.rows.dealt(a.rows.size, width),
                                       a.columns.dealt(a.columns.size, width));
  redistribute(mesh, a, copy);
  work(copy);
  redistribute(mesh, copy, a, as_is, where);
}

}  // namespace corbel::cyclic
