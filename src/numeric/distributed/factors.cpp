// A rank factors its subtrees, and then takes part in each top front whose grid holds it. It waits
// only for the ranks of that grid, so fronts on disjoint grids go side by side.
#include "numeric/distributed/factors.hpp"

#include <corbel/error.hpp>

#include <numeric>

#include "numeric/cpu/blas.hpp"
#include "numeric/distributed/assembly.hpp"
#include "numeric/distributed/front_factors.hpp"
#include "numeric/distributed/subtree.hpp"

namespace corbel::distributed {
namespace {

using distribution::Child;
using distribution::Share;
using distribution::TopFront;

/// A front's memory is kept as its factors unless they fill less than this share of it.
constexpr double least_fill = 0.9;

/// What a subtree or a top front hands to its parent.
struct Handover {
  /// Cholesky has failed here or below, so there is no block.
  bool failed = false;
  UpdateBlock block;
  std::vector<Index> lines;  ///< the parent's, for each of the block's
};

/// What all ranks of a parent learn of a child, since none is less than the 0 that outsiders give.
struct Outline {
  Index failed = 0;
  Index delayed = 0;
  Index pivots = 0;
};

/// Makes a site's device the current one, and waits for its work at the end.
class Visit {
 public:
  explicit Visit(const Site& site) : backend_(site.backend()) {
    backend_.enter(backend_.main_queue().stream());
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { backend_.leave(); }

 private:
  cyclic::Backend& backend_;
};

class Multifrontal final : public RankFactors {
 public:
  Multifrontal(Communicator communicator, std::shared_ptr<const Share> share, Type type,
               Device device, const ExecutorSettings& settings,
               std::shared_ptr<cpu::MemoryBudget> host)
      : communicator_(std::move(communicator)),
        all_(communicator_),
        share_(std::move(share)),
        resources_(*share_, type, device, settings, std::move(host)) {
    for (std::size_t k = 0; k < share_->subtrees.size(); ++k)
      subtrees_.emplace_back(share_->subtrees[k], resources_.lodging(k), resources_);
  }

  FactorSummary factor(const void* entries, const FactorRequest& request) override {
    usable_ = false;
    FactorSummary total = empty_summary;
    collectively([&] {
      fronts_.clear();
      from_subtrees_.assign(subtrees_.size(), {});
      from_fronts_.assign(share_->fronts.size(), {});
      FactorSummary mine = empty_summary;
      const Block values{const_cast<void*>(entries), resources_.type};
      for (std::size_t k = 0; k < subtrees_.size(); ++k)
        merge(mine, factor_subtree(k, values, request));
      for (const TopFront& top : share_->fronts) {
        const FactorSummary part = factor_front(top, values, request);
        if (top.grid.leader() == share_->rank) merge(mine, part);
      }
      resources_.evict_for_sweeps(movable_pieces());
      resources_.best().queue().finish();
      for (const FactorSummary& part : all_.all_gather(mine)) merge(total, part);
      sweep_width_ = resources_.sweep_width();
      all_.all_reduce(&sweep_width_, 1, [](int x, int y) { return std::min(x, y); });
    });
    usable_ = total.failed_position == none;
    has_real_determinant_ = request.method == Method::cholesky || request.method == Method::ldlh;
    return total;
  }

  void solve(void* x, int count, Operation operation) override {
    require_factors();
    const Block vectors{x, resources_.type, count, static_cast<Index>(share_->positions.size())};
    collectively([&] {
      for (int first = 0; first < count; first += sweep_width_)
        sweep(vectors.row_range(first, std::min(sweep_width_, count - first)), operation);
    });
  }

  Determinant determinant() override {
    require_factors();
    Determinant total;
    collectively([&] {
      Determinant mine;
      for (const SubtreeFactors& subtree : subtrees_) merge(mine, subtree.determinant());
      for (std::size_t f = 0; f < fronts_.size(); ++f) {
        if (leads(f)) merge(mine, fronts_[f].elimination().determinant);
      }
      for (const Determinant& part : all_.all_gather(mine)) merge(total, part);
    });
    if (has_real_determinant_) total.phase = total.phase.real();
    total.phase /= std::abs(total.phase);
    return total;
  }

  [[nodiscard]] MemoryUse memory_use() const override {
    if (!resources_.card) return {};
    MemoryUse use{resources_.card->peak_bytes(), resources_.overflow.peak_bytes()};
    for (const SubtreeFactors& subtree : subtrees_) use.spilled += subtree.spilled_bytes();
    return use;
  }

 private:
  void collectively(const std::function<void()>& body) const {
    comm::together(communicator_, [&] {
      const cpu::SerialBlas serial_blas;
      const Visit visit(resources_.best());
      body();
    });
  }

  void require_factors() const {
    if (!usable_) throw InputError("there are no factors; factor the matrix first");
  }

  [[nodiscard]] bool leads(std::size_t f) const {
    return share_->fronts[f].grid.leader() == share_->rank;
  }

  [[nodiscard]] Handover* handover(const Child& child) {
    if (child.index == none) return nullptr;
    return &(child.is_top ? from_fronts_ : from_subtrees_)[child.index];
  }

  /// Those that will be needed last come first.
  [[nodiscard]] std::vector<Piece*> movable_pieces() {
    std::vector<Piece*> pieces;
    for (FrontFactors& front : fronts_) {
      for (Piece* piece : front.pieces()) pieces.push_back(piece);
    }
    for (std::vector<Handover>* list : {&from_subtrees_, &from_fronts_}) {
      for (auto waiting = list->rbegin(); waiting != list->rend(); ++waiting) {
        for (Piece& piece : waiting->block.pieces) pieces.push_back(&piece);
      }
    }
    return pieces;
  }

  FactorSummary factor_subtree(std::size_t k, Block values, const FactorRequest& request) {
    const distribution::Subtree& subtree = share_->subtrees[k];
    const FactorSummary summary =
        subtrees_[k].factor(values.shaped(0, 0, subtree.first_entry).data, request);
    from_subtrees_[k].failed = summary.failed_position != none;
    if (!from_subtrees_[k].failed) {
      from_subtrees_[k].block = subtrees_[k].take_update_block(
          subtree.parent == none ? 1 : subtree_strip_width(share_->fronts[subtree.parent].grid));
    }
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
                       child.is_top ? share_->fronts[child.index].pivots : 0};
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
      const Index width =
          child.is_top ? top_strip_width(child.grid) : subtree_strip_width(top.grid);
      Contribution& added = children.emplace_back(Contribution{
          child.grid.first_rank - top.grid.first_rank,
          Layout::on(child.grid, share_->rank, outlines[c].pivots - delayed, delayed + updates),
          cut_update_block(delayed, updates, share_->symmetric, width),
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
      return Front(site, resources_.type, top.grid, share_->rank, share_->symmetric, inherited,
                   top.pivots, top.updates());
    };
    Front front = at(resources_.best());
    if (!resources_.card) return front;
    const Offset bytes = resources_.working_bytes(front) +
                         std::ssize(top.entries) * (size_of(front.type) + 2 * size_of(Type::index));
    int crowded = resources_.could_free(bytes) ? 0 : 1;
    group.sum(&crowded, 1);
    if (crowded > 0) return at(resources_.overflow);
    resources_.evict(movable_pieces(), bytes);
    return front;
  }

  FactorSummary factor_front(const TopFront& top, Block values, const FactorRequest& request) {
    Handover& result = from_fronts_[&top - share_->fronts.data()];
    std::vector<int> members(top.grid.size());
    std::iota(members.begin(), members.end(), top.grid.first_rank);
    const comm::Group group = all_.subgroup(members);
    const auto children = meet_children(top, group);
    result.failed = !children;
    if (result.failed) return empty_summary;

    Index inherited = 0;
    for (std::size_t c = 0; c < children->size(); ++c) {
      inherited +=
          static_cast<Index>((*children)[c].lines.size() - top.children[c].rows_in_parent.size());
    }
    Front front = place_front(top, group, inherited);
    cyclic::Mesh mesh(communicator_, group, top.grid.rows, top.grid.columns,
                      dense::GridOrder::row_major, front.site.lend());
    assemble(mesh, front, top.entries, values.shaped(0, 0, top.first_entry).data, *children);
    Elimination elimination = eliminate(mesh, front, request, top.parent == none);
    FactorSummary summary = elimination.summary;
    result.failed = summary.failed_position != none;
    if (result.failed) {
      summary.failed_position += top.first_pivot;
      return summary;
    }
    if (top.parent != none) result.block = take_update_block(top, front, elimination.eliminated);
    FrontFactors& factors =
        fronts_.emplace_back(mesh, front, std::move(elimination), resources_.host);
    mesh.pool().release_idle();
    compact(factors.pieces(), front.columns.bytes() + front.rows.bytes());
    return summary;
  }

  /// The delayed lines are copied, and the rest changes hands.
  UpdateBlock take_update_block(const TopFront& top, Front& front, Index eliminated) const {
    UpdateBlock block{front.summed - eliminated, {}};
    auto rest = front.rest.begin();
    for (Rectangle strip : cut_update_block(block.delayed, top.updates(), front.symmetric,
                                            top_strip_width(top.grid))) {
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
    if (static_cast<double>(used) >= least_fill * static_cast<double>(bytes)) return;
    for (Piece* piece : pieces)
      piece->move_to(resources_.site_for_copy(piece->site, piece->bytes()));
  }

  void sweep(Block x, Operation operation) {
    cyclic::Queue& host = resources_.host.queue();
    std::vector<Vectors> vectors;
    for (const FrontFactors& front : fronts_)
      host.clear(vectors.emplace_back(resources_.host, x.type, x.rows, front.order()).block);
    const auto of = [&](Index f) { return f == none ? Block{} : vectors[f].block; };
    const auto pivots_of = [&](std::size_t f) {
      const TopFront& top = share_->fronts[f];
      return vectors[f].block.column_range(fronts_[f].order() - top.order(), top.pivots);
    };
    const auto rest_of = [&](std::size_t f) {
      const Index first = fronts_[f].elimination().eliminated;
      return vectors[f].block.column_range(first, fronts_[f].order() - first);
    };

    Index line = 0;
    for (std::size_t k = 0; k < subtrees_.size(); line += subtrees_[k++].pivots()) {
      subtrees_[k].forward(x.column_range(line, subtrees_[k].pivots()), operation,
                           from_subtrees_[k].lines, of(share_->subtrees[k].parent));
    }
    for (std::size_t f = 0; f < fronts_.size(); ++f) {
      const TopFront& top = share_->fronts[f];
      if (leads(f)) {
        host.add(1, x.column_range(line, top.pivots), 1, {pivots_of(f)});
        line += top.pivots;
      }
      fronts_[f].forward(vectors[f].block, operation);
      add_lines(rest_of(f), from_fronts_[f].lines, of(top.parent));
    }

    for (std::size_t f = fronts_.size(); f-- > 0;) {
      const TopFront& top = share_->fronts[f];
      host.clear(rest_of(f));  // which is the solution at a root's null pivots
      gather_lines(of(top.parent), from_fronts_[f].lines, rest_of(f));
      fronts_[f].backward(vectors[f].block, operation);
      if (!leads(f)) continue;
      line -= top.pivots;
      host.copy(pivots_of(f), x.column_range(line, top.pivots));
    }
    for (std::size_t k = subtrees_.size(); k-- > 0;) {
      line -= subtrees_[k].pivots();
      subtrees_[k].backward(x.column_range(line, subtrees_[k].pivots()), operation,
                            from_subtrees_[k].lines, of(share_->subtrees[k].parent));
    }
  }

  Communicator communicator_;
  comm::Group all_;
  std::shared_ptr<const Share> share_;
  Resources resources_;
  std::vector<SubtreeFactors> subtrees_;
  std::vector<FrontFactors> fronts_;  ///< parallel to Share::fronts if `usable_`
  std::vector<Handover> from_subtrees_;
  std::vector<Handover> from_fronts_;
  int sweep_width_ = 1;
  bool usable_ = false;
  bool has_real_determinant_ = false;
};

}  // namespace

std::unique_ptr<RankFactors> make_factors(const Communicator& communicator,
                                          std::shared_ptr<const Share> share, Type type,
                                          Device device, const ExecutorSettings& settings,
                                          std::shared_ptr<cpu::MemoryBudget> host) {
  return std::make_unique<Multifrontal>(communicator, std::move(share), type, device, settings,
                                        std::move(host));
}

}  // namespace corbel::distributed
