// A rank factors its subtrees, and then takes part in each top front whose grid holds it. It waits
// only for the ranks of that grid, so fronts on disjoint grids go side by side.
#include <numeric>

#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "numeric/distributed/assembly.hpp"
#include "numeric/distributed/tree.hpp"

namespace corbel::distributed {
namespace {

using distribution::Child;
using distribution::Share;
using distribution::TopFront;

/// What all ranks of a parent learn of a child, since none is less than the 0 that outsiders give.
struct Outline {
  Index failed = 0;
  Index delayed = 0;
  Index pivots = 0;
};

class Factorization {
 public:
  Factorization(const Communicator& communicator, Tree& tree)
      : communicator_(communicator), tree_(tree), share_(tree.share), resources_(tree.resources) {}

  FactorSummary run(Block values, const FactorRequest& request) {
    for (SubtreeFactors& subtree : tree_.subtrees) subtree.release_workspace();
    tree_.fronts.clear();
    tree_.from_subtrees.assign(share_.subtrees.size(), {});
    tree_.from_fronts.assign(share_.fronts.size(), {});
    FactorSummary total = empty_summary;
    for (std::size_t k = 0; k < share_.subtrees.size(); ++k)
      merge(total, factor_subtree(k, values, request));
    for (const TopFront& top : share_.fronts) {
      const FactorSummary part = factor_front(top, values, request);
      if (top.grid.leader() == share_.rank) merge(total, part);
    }
    resources_.evict_for_sweeps(movable_pieces());
    resources_.best().queue().finish();
    return total;
  }

 private:
  [[nodiscard]] Handover* handover(const Child& child) {
    if (child.index == none) return nullptr;
    return &(child.is_top ? tree_.from_fronts : tree_.from_subtrees)[child.index];
  }

  /// Those that will be needed last come first.
  [[nodiscard]] std::vector<Piece*> movable_pieces() {
    std::vector<Piece*> pieces;
    for (FrontFactors& front : tree_.fronts) {
      for (Piece* piece : front.pieces()) pieces.push_back(piece);
    }
    for (std::vector<Handover>* list : {&tree_.from_subtrees, &tree_.from_fronts}) {
      for (auto waiting = list->rbegin(); waiting != list->rend(); ++waiting) {
        for (Piece& piece : waiting->block.pieces) pieces.push_back(&piece);
      }
    }
    return pieces;
  }

  FactorSummary factor_subtree(std::size_t k, Block values, const FactorRequest& request) {
    const distribution::Subtree& subtree = share_.subtrees[k];
    const Stopwatch stopwatch;
    const FactorSummary summary =
        tree_.subtrees[k].factor(values.shaped(0, 0, subtree.first_entry).data, request);
    tree_.from_subtrees[k].failed = summary.failed_position != none;
    if (!tree_.from_subtrees[k].failed) {
      tree_.from_subtrees[k].block = tree_.subtrees[k].copy_update_block();
    }
    tree_.subtrees[k].release_workspace();
    log_line(LogLevel::iteration,
             "rank {}: subtree with {} pivots, {} delayed past it, in {:.3f} s", share_.rank,
             tree_.subtrees[k].pivots(), tree_.from_subtrees[k].block.delayed, stopwatch.seconds());
    return summary;
  }

  /// Nothing, if a child has failed.
  std::optional<std::vector<Contribution>> meet_children(const TopFront& top,
                                                         const comm::Group& group) {
    std::vector<Outline> outlines(top.children.size());
    for (std::size_t c = 0; c < outlines.size(); ++c) {
      const Child& child = top.children[c];
      if (const Handover* mine = handover(child)) {
        outlines[c] = {mine->failed ? 1 : 0, mine->block.delayed,
                       child.is_top ? share_.fronts[child.index].pivots : 0};
      }
    }
    group.all_reduce(outlines.data(), outlines.size(), [](Outline x, Outline y) {
      return Outline{std::max(x.failed, y.failed), std::max(x.delayed, y.delayed),
                     std::max(x.pivots, y.pivots)};
    });
    Index inherited = 0;
    for (const Outline& outline : outlines) {
      if (outline.failed != 0) return std::nullopt;
      inherited += outline.delayed;
    }

    std::vector<Contribution> children;
    Index next_line = 0;
    for (std::size_t c = 0; c < outlines.size(); ++c) {
      const Child& child = top.children[c];
      const Index delayed = outlines[c].delayed;
      const auto updates = static_cast<Index>(child.rows_in_parent.size());
      Contribution& added = children.emplace_back(Contribution{
          child.grid.first_rank - top.grid.first_rank,
          Layout::on(child.grid, share_.rank, outlines[c].pivots - delayed, delayed + updates),
          cut_update_block(delayed, updates, share_.symmetric, top.strip_width(child)),
          {}});
      for (Index i = 0; i < delayed; ++i) added.lines.push_back(next_line++);
      for (const Index row : child.rows_in_parent) added.lines.push_back(inherited + row);
      if (Handover* mine = handover(child)) {
        added.block = &mine->block;
        mine->lines = added.lines;
      }
    }
    return children;
  }

  /// On the GPUs if all of the grid have room for it, and otherwise on the hosts.
  Front place_front(const TopFront& top, const comm::Group& group, Index inherited) {
    const auto at = [&](const Site& site) {
      return Front(site, resources_.type, top.grid, share_.rank, share_.symmetric, inherited,
                   top.pivots, top.updates());
    };
    Front front = at(resources_.best());
    if (!resources_.card) return front;
    Offset bytes = distribution::gpu_workspace_bytes(top, front.order, resources_.scalar_bytes());
    for (const Piece* piece : front.pieces()) bytes += piece->bytes();
    int crowded = resources_.could_free(bytes) ? 0 : 1;
    group.sum(&crowded, 1);
    if (crowded > 0) return at(resources_.overflow);
    resources_.evict(movable_pieces(), bytes);
    return front;
  }

  FactorSummary factor_front(const TopFront& top, Block values, const FactorRequest& request) {
    Handover& result = tree_.from_fronts[&top - share_.fronts.data()];
    std::vector<int> members(top.grid.size());
    std::iota(members.begin(), members.end(), top.grid.first_rank);
    const comm::Group group = comm::Group(communicator_).subgroup(members);
    const auto children = meet_children(top, group);
    result.failed = !children;
    if (result.failed) return empty_summary;

    Index inherited = 0;
    for (std::size_t c = 0; c < children->size(); ++c) {
      inherited +=
          static_cast<Index>((*children)[c].lines.size() - top.children[c].rows_in_parent.size());
    }
    const Stopwatch stopwatch;
    Front front = place_front(top, group, inherited);
    cyclic::Mesh mesh(communicator_, group, top.grid.rows, top.grid.columns,
                      dense::GridOrder::row_major, front.site.lend(top.grid, front.order));
    assemble(mesh, front, top.entries, values.shaped(0, 0, top.first_entry).data, *children);
    const double assembly_seconds = stopwatch.seconds();
    Elimination elimination = eliminate(mesh, front, request, top.parent == none);
    FactorSummary summary = elimination.summary;
    result.failed = summary.failed_position != none;
    if (result.failed) {
      summary.failed_position += top.first_pivot;
      return summary;
    }
    if (top.parent != none) result.block = take_update_block(top, front, elimination.eliminated);
    FrontFactors& factors =
        tree_.fronts.emplace_back(mesh, front, std::move(elimination), resources_.host);
    mesh.pool().release_idle();
    compact(factors.pieces(), front.columns.bytes() + front.rows.bytes());
    log_line(LogLevel::iteration,
             "rank {}: front of order {} on {} x {} {}: {} of {} pivots in {:.3f} s, {:.3f} of "
             "them to assemble",
             share_.rank, front.order, top.grid.rows, top.grid.columns,
             front.site.is_host() ? "hosts" : "GPUs", factors.elimination().eliminated,
             front.summed, stopwatch.seconds(), assembly_seconds);
    return summary;
  }

  /// The delayed lines are copied, and the rest changes hands.
  UpdateBlock take_update_block(const TopFront& top, Front& front, Index eliminated) const {
    UpdateBlock block{front.summed - eliminated, {}};
    auto rest = front.rest.begin();
    for (Rectangle strip : cut_update_block(block.delayed, top.updates(), front.symmetric,
                                            top.grid.update_strip_width())) {
      strip.row += eliminated;
      strip.column += eliminated;
      const bool is_delayed = std::min(strip.row, strip.column) < front.summed;
      const Piece& summed = strip.column < front.summed ? front.columns : front.rows;
      Piece& piece =
          block.pieces.emplace_back(is_delayed ? summed.part(strip) : std::move(*rest++));
      if (is_delayed) piece.move_to(resources_.site_for_copy(front.site, piece.bytes()));
      piece.row -= eliminated;
      piece.column -= eliminated;
    }
    return block;
  }

  /// Copies factors out of the `bytes` that they lie in, if that frees enough to be worth it.
  void compact(const std::vector<Piece*>& pieces, Offset bytes) const {
    Offset used = 0;
    for (const Piece* piece : pieces) used += piece->bytes();
    if (static_cast<double>(used) >= distribution::least_fill * static_cast<double>(bytes)) return;
    for (Piece* piece : pieces)
      piece->move_to(resources_.site_for_copy(piece->site, piece->bytes()));
  }

  const Communicator& communicator_;
  Tree& tree_;
  const Share& share_;
  const Resources& resources_;
};

}  // namespace

FactorSummary factor_tree(const Communicator& communicator, Tree& tree, const void* entries,
                          const FactorRequest& request) {
  return Factorization(communicator, tree)
      .run({const_cast<void*>(entries), tree.resources.type}, request);
}

}  // namespace corbel::distributed
