#include "numeric/distributed/factors.hpp"

#include <corbel/error.hpp>

#include "comm/endpoint.hpp"
#include "core/log.hpp"
#include "numeric/cpu/blas.hpp"
#include "numeric/distributed/tree.hpp"

namespace corbel::distributed {
namespace {

using distribution::Share;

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
      tree_.subtrees.emplace_back(*share_, k, resources_);
  }

  FactorSummary factor(const void* entries, const FactorRequest& request) override {
    usable_ = false;
    FactorSummary total = empty_summary;
    collectively([&] {
      const Effort before = effort_so_far();
      const FactorSummary mine = factor_tree(communicator_, tree_, entries, request);
      record_effort(before);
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
        sweep_tree(tree_, vectors.row_range(first, std::min(sweep_width_, count - first)),
                   operation);
    });
  }

  Determinant determinant() override {
    require_factors();
    Determinant total;
    collectively([&] {
      Determinant mine;
      for (const SubtreeFactors& subtree : tree_.subtrees) merge(mine, subtree.determinant());
      for (std::size_t f = 0; f < tree_.fronts.size(); ++f) {
        if (tree_.leads(f)) merge(mine, tree_.fronts[f].elimination().determinant);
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
    for (const SubtreeFactors& subtree : tree_.subtrees) use.spilled += subtree.spilled_bytes();
    return use;
  }

  [[nodiscard]] Effort effort() const override { return effort_; }

 private:
  [[nodiscard]] Effort effort_so_far() const {
    const double real_flops = resources_.best().flops() + resources_.overflow.flops();
    return {real_flops / (is_complex_type(resources_.type) ? 4 : 1),
            communicator_.endpoint()->sent_bytes};
  }

  void record_effort(const Effort& before) {
    const Effort after = effort_so_far();
    effort_ = {after.flops - before.flops + share_->subtree_flops(),
               after.sent_bytes - before.sent_bytes};
    log_line(LogLevel::iteration, "rank {}: {:.4g} flops done, {} bytes sent", share_->rank,
             effort_.flops, effort_.sent_bytes);
  }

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

  Communicator communicator_;
  comm::Group all_;
  std::shared_ptr<const Share> share_;
  Resources resources_;
  Tree tree_{*share_, resources_};
  Effort effort_;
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
