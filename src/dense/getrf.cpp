// LU with partial pivoting, right-looking. One rank factors each panel, so that finding the pivots
// takes no messages.
#include "dense/algorithms.hpp"
#include "dense/pipeline.hpp"
#include "dense/transfer.hpp"

namespace corbel::cyclic {
namespace {

class Elimination {
 public:
  Elimination(Mesh& mesh, const Matrix& a, bool pivoting)
      : mesh_(mesh),
        a_(a),
        pivoting_(pivoting),
        workspace_(mesh),
        pivots_(workspace_.block(Type::index, std::min(a.rows.size, a.columns.size))),
        slots_{{Panel(mesh)}, {Panel(mesh)}} {}

  std::vector<Index> run() {
    Stages stages;
    stages.prepare = [&](Step step) { factor_panel(step); };
    stages.receive = [&](Step step) { receive_panel(step); };
    stages.update_next = [&](Step step, Step next) {
      apply(mesh_.backend().panel_queue(), step, next.first, next.end());
    };
    stages.update_rest = [&](Step step, Step next) {
      apply(mesh_.queue(), step, next.end(), a_.columns.size);
    };
    const auto steps = cut(pivots_.rows, gathered_width(mesh_, a_), {a_.rows, a_.columns});
    run_pipeline(mesh_, steps, stages);

    if (!pivoting_) return sources_after({}, 0, pivots_.rows);
    std::vector<Index> pivots = download<Index>(mesh_.queue(), pivots_);
    for (const Step step : steps) {
      for (Index i = step.first; i < step.end(); ++i) pivots[i] += step.first - 1;
    }
    // Each finished panel takes all later exchanges at once, which moves an entry only once.
    for (const Step step : steps) {
      const Matrix l = a_.from(step.end(), step.first).column_range(0, step.width);
      if (l.local.empty()) continue;
      const auto later = std::span(pivots).subspan(step.end());
      permute(mesh_, Side::left, sources_after(later, step.end(), l.rows.size), l);
    }
    return pivots;
  }

 private:
  struct Slot {
    Panel l;
    comm::Request pivots{};
    std::vector<Index> sources{};  ///< only where rows travel between ranks
  };

  [[nodiscard]] Block pivots_of(Step step) const {
    return pivots_.row_range(step.first, step.width);
  }

  void factor_panel(Step step) {
    Queue& queue = mesh_.backend().panel_queue();
    Slot& slot = slots_[step.slot];
    const Matrix panel = a_.from(step.first, step.first).column_range(0, step.width);
    on_gathered(mesh_, queue, panel, [&](Block whole) {
      pivoting_ ? queue.getrf(whole, pivots_of(step)) : queue.getrf_unpivoted(whole);
    });
    if (pivoting_)
      slot.pivots = mesh_.all().start_broadcast(queue, pivots_of(step), first_owner(panel));
    slot.l.start(panel, as_is, panel.rows);
  }

  void receive_panel(Step step) {
    Slot& slot = slots_[step.slot];
    slot.pivots.wait();
    slot.l.finish();
    if (!pivoting_ || a_.rows.ranks == 1) return;
    const auto pivots = download<Index>(mesh_.backend().panel_queue(), pivots_of(step));
    slot.sources = sources_after(pivots, 1, a_.rows.size - step.first);
  }

  void exchange_rows(Queue& queue, Step step, Index first, Index end) {
    if (!pivoting_) return;
    const Matrix columns = a_.from(step.first, first).column_range(0, end - first);
    if (a_.rows.ranks == 1) return queue.exchange_rows(pivots_of(step), columns.local);
    permute(mesh_, queue, Side::left, slots_[step.slot].sources, columns);
  }

  /// Brings columns [first, end) up to date with a step.
  void apply(Queue& queue, Step step, Index first, Index end) {
    exchange_rows(queue, step, first, end);
    const Panel& l = slots_[step.slot].l;
    const Matrix top = a_.part(step.first, first, step.width, end - first);
    const Matrix below = a_.part(step.end(), first, a_.rows.size - step.end(), end - first);
    queue.trsm(Side::left, Triangle::lower, as_is, Diagonal::unit, l.rows(0, step.width),
               top.local);
    if (below.empty()) return;

    Workspace workspace(mesh_, queue);
    Block u = top.local;
    if (a_.rows.ranks > 1) {
      u = workspace.block(a_.type(), step.width, top.local.columns);
      if (top.rows.owns(0)) queue.copy(top.local, u);
      mesh_.team(top.rows).broadcast(queue, u, top.rows.source);
    }
    queue.gemm(as_is, as_is, -1, l.rows(step.width, below.rows.size), u, 1, below.local);
  }

  Mesh& mesh_;
  Matrix a_;
  bool pivoting_;
  Workspace workspace_;
  Block pivots_;  ///< each counts from 1 at its step's first row
  Slot slots_[2];
};

}  // namespace

std::vector<Index> getrf(Mesh& mesh, const Matrix& a, bool pivoting) {
  std::vector<Index> pivots;
  in_wide_blocks(mesh, a, Diagonals::all(),
                 [&](const Matrix& work) { pivots = Elimination(mesh, work, pivoting).run(); });
  return pivots;
}

void getrs(Mesh& mesh, Operation operation, const Matrix& a, std::span<const Index> pivots,
           const Matrix& b) {
  const std::vector<Index> sources = sources_after(pivots, 0, a.rows.size);
  if (operation == as_is) {
    permute(mesh, Side::left, sources, b);
    trsm(mesh, Side::left, Triangle::lower, as_is, Diagonal::unit, a, b);
    trsm(mesh, Side::left, Triangle::upper, as_is, Diagonal::stored, a, b);
    return;
  }
  trsm(mesh, Side::left, Triangle::upper, operation, Diagonal::stored, a, b);
  trsm(mesh, Side::left, Triangle::lower, operation, Diagonal::unit, a, b);
  std::vector<Index> inverse(sources.size());
  for (Index i = 0; i < a.rows.size; ++i) inverse[sources[i]] = i;
  permute(mesh, Side::left, inverse, b);
}

}  // namespace corbel::cyclic
