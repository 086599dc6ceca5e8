#include "numeric/cpu/factors.hpp"

#include <corbel/error.hpp>

#include "numeric/cpu/assembly.hpp"
#include "numeric/cpu/blas.hpp"
#include "numeric/cpu/description.hpp"
#include "numeric/cpu/elimination.hpp"
#include "numeric/cpu/footprint.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/sweeps.hpp"

namespace corbel::cpu {
namespace {

/// A few delayed columns wait for the parent among the factors, where their room is then lost. More
/// are moved out, or a column that climbs a long path would leave a copy in every front.
bool delays_stay_in_place(Index delayed, Index eliminated) { return delayed <= 2 + eliminated / 4; }

void merge(Tally& total, const Tally& part) {
  FactorSummary& sum = total.summary;
  sum.negative += part.summary.negative;
  sum.null += part.summary.null;
  sum.delayed += part.summary.delayed;
  sum.smallest_pivot = std::min(sum.smallest_pivot, part.summary.smallest_pivot);
  sum.growth = std::max(sum.growth, part.summary.growth);
  total.odd_exchanges = total.odd_exchanges != part.odd_exchanges;
}

void divide(Determinant& determinant, std::complex<double> divisor) {
  const double size = modulus(divisor);
  determinant.phase *= std::conj(divisor) / size;
  determinant.log_magnitude -= std::log(size);
}

template <class T>
class Multifrontal final : public Factors<T> {
 public:
  Multifrontal(std::shared_ptr<const Structure> structure, int threads,
               std::shared_ptr<MemoryBudget> budget)
      : budget_(std::move(budget)),
        owner_(std::move(structure)),
        structure_(*owner_),
        schedule_(make_schedule(structure_, threads)),
        footprint_(measure_footprint(structure_, schedule_)),
        sweeps_(structure_, schedule_, *budget_),
        lanes_(schedule_.lanes),
        moved_delays_(structure_.fronts()) {}

  FactorSummary factor(const T* entries, const FactorRequest& request) override {
    if ((request.method == Method::lu) == structure_.symmetric) {
      throw InputError("LU needs an unsymmetric analysis, and other methods a symmetric one");
    }
    usable_ = false;
    method_ = request.method;
    failed_position_ = structure_.n;
    prepare_memory();
    const SerialBlas serial_blas;
    for (Index stage = 0; stage < schedule_.stages(); ++stage) {
      run_stage(schedule_, stage, [&](std::span<const Index> job, int lane, bool shared) {
        for (const Index f : job) {
          // Earlier fronts still run after a failure, so the first one is found whatever the
          // timing.
          if (structure_.pivot_starts[f] > failed_position_) break;
          Interruption::poll();
          factor_front(f, entries, request, lanes_[lane], shared);
        }
      });
    }
    total_ = {};
    total_.summary.pivoting = Pivoting::delayed;
    usable_ = failed_position_ == structure_.n;
    if (usable_) {
      for (const Lane& lane : lanes_) merge(total_, lane.tally);
    } else {
      total_.summary.failed_position = failed_position_;
    }
    return total_.summary;
  }

  [[nodiscard]] Postponed postponed() const override {
    if (structure_.border == 0) return {};
    const Front<T>& root = fronts().back();
    return {{root.rows + root.eliminated, root.rows + root.summed},
            {root.columns + root.eliminated, root.columns + root.summed}};
  }

  [[nodiscard]] std::vector<T> update_block() const override {
    std::vector<T> block(update_order() * update_order());
    copy_update_block(block.data());
    return block;
  }

  void copy_update_block(T* block) const override {
    const Offset size = update_order();
    copy_update_columns(0, static_cast<Index>(size), block);
    for (Offset j = 0; structure_.symmetric && j < size; ++j) {
      for (Offset i = j + 1; i < size; ++i) block[j + i * size] = mirror(block[i + j * size]);
    }
  }

  void copy_update_columns(Index first, Index count, T* columns) const override {
    if (count == 0) return;
    const Front<T>& root = fronts().back();
    if (updates_.data() == nullptr) throw InputError("the update block has been released");
    const Index delayed = root.delayed();
    const Index size = delayed + structure_.border;
    for (Index j = first; j < first + count; ++j, columns += size) {
      const Index top = structure_.symmetric ? j : 0;
      if (j < delayed) {
        std::copy_n(root.delayed_lower.column(j) + top, size - top, columns + top);
      } else {
        for (Index i = top; i < delayed; ++i) columns[i] = root.delayed_upper(j, i);
        const Index rest = std::max(top, delayed);
        std::copy_n(root.update.column(j - delayed) + (rest - delayed), size - rest,
                    columns + rest);
      }
      if (is_hermitian()) columns[j] = std::real(columns[j]);
    }
  }

  void release_update_block() override {
    updates_.release();
    for (Buffer<T>& buffer : moved_delays_) buffer.release();
    for (Lane& lane : lanes_) lane.workspace.release();
  }

  void forward(T* x, int count, Operation operation) override {
    sweeps_.forward(fronts(), method_, operation, x, count);
  }

  void backward(T* x, int count, Operation operation) override {
    sweeps_.backward(fronts(), method_, operation, x, count);
  }

  void forward_alone(T* x, int count, Operation operation) override {
    forward(x, count, operation);
  }

  void backward_alone(T* x, int count, Operation operation) override {
    backward(x, count, operation);
  }

  void describe(bool with_columns, const PivotVisitor& visit) const override {
    describe_fronts(structure_, fronts(), is_hermitian(), with_columns, visit);
  }

  [[nodiscard]] Determinant determinant() const override {
    using Complex = std::complex<double>;
    Determinant result{total_.odd_exchanges ? -1.0 : 1.0, 0};
    for (const Front<T>& front : fronts()) {
      for (Index k = 0; k < front.eliminated; ++k) {
        const T* inverse = front.inverse + 2 * k;
        if (inverse[1] != T(0)) {
          // The determinant of a 2 x 2 inverse, as two factors that cannot overflow.
          const Complex below = inverse[1];
          divide(result, below);
          divide(result,
                 Complex(inverse[0]) / below * Complex(inverse[2]) - Complex(mirror(inverse[1])));
          ++k;
        } else if (inverse[0] != T(0)) {
          divide(result, inverse[0]);
        }
      }
    }
    if (is_hermitian()) result.phase = result.phase.real();
    result.phase /= std::abs(result.phase);
    return result;
  }

 private:
  /// Aligned so that threads do not write to one cache line.
  struct alignas(64) Lane {
    Arena<T> factors;
    Arena<Index> positions;
    Buffer<T> workspace;
    Tally tally;
  };

  [[nodiscard]] bool is_hermitian() const {
    return method_ == Method::cholesky || method_ == Method::ldlh;
  }
  [[nodiscard]] T mirror(T x) const { return is_hermitian() ? conjugate(x) : x; }

  [[nodiscard]] std::span<const Front<T>> all_fronts() const {
    return {fronts_.data(), static_cast<std::size_t>(structure_.fronts())};
  }
  [[nodiscard]] std::span<const Front<T>> fronts() const {
    if (!usable_) throw InputError("there are no factors; factor the matrix first");
    return all_fronts();
  }

  [[nodiscard]] Offset update_order() const {
    return structure_.border == 0 ? 0 : structure_.border + fronts().back().delayed();
  }

  void prepare_memory() {
    for (Buffer<T>& buffer : moved_delays_) buffer.release();
    fronts_.reserve(*budget_, structure_.fronts());
    updates_.reserve(*budget_, footprint_.updates.size);
    for (int k = 0; k < schedule_.lanes; ++k) {
      lanes_[k].factors.restart(*budget_, footprint_.lanes[k].factors);
      lanes_[k].positions.restart(*budget_, footprint_.lanes[k].positions);
      lanes_[k].workspace.reserve(*budget_, footprint_.lanes[k].workspace);
      lanes_[k].tally = {};
    }
  }

  Front<T>& place_front(Index f, Lane& lane) {
    const bool symmetric = structure_.symmetric;
    Front<T>& front = *std::construct_at(&fronts_[f]);
    front.summed = structure_.pivots(f);
    for (const Index child : structure_.children(f)) front.summed += fronts_[child].delayed();
    front.order = front.summed + structure_.updates(f);
    front.inverse = lane.factors.take(*budget_, front_values(front.order, front.summed, symmetric));
    front.lower = front.inverse + 2 * Offset{front.summed};
    if (!symmetric) front.upper = front.lower_block().column(front.summed);
    front.rows = lane.positions.take(*budget_, Offset{front.summed} * (symmetric ? 1 : 2));
    front.columns = symmetric ? front.rows : front.rows + front.summed;
    front.update = {updates_.data() + footprint_.updates.offsets[f], structure_.updates(f),
                    symmetric};
    return front;
  }

  void factor_front(Index f, const T* entries, const FactorRequest& request, Lane& lane,
                    bool shared) {
    Front<T>& front = place_front(f, lane);
    assemble(structure_, f, all_fronts(), entries, shared);
    for (const Index child : structure_.children(f)) moved_delays_[child].release();
    T* workspace = lane.workspace.reserve(
        *budget_, panel_workspace(front.order, front.summed, structure_.symmetric));
    const bool may_delay =
        structure_.parent[f] != none || (request.delay_past_border && structure_.border > 0);
    eliminate(front, request, !may_delay, shared, workspace, lane.tally);
    if (front.delayed() == 0) return;
    if (method_ == Method::cholesky) return fail_at(front.rows[front.eliminated]);
    lane.tally.summary.delayed +=
        std::count_if(front.columns + front.eliminated, front.columns + front.summed,
                      [&](Index position) { return position >= structure_.pivot_starts[f]; });
    hand_over_delays(f, lane);
  }

  void fail_at(Index position) {
    Index first = failed_position_;
    while (position < first && !failed_position_.compare_exchange_weak(first, position)) {
    }
  }

  void hand_over_delays(Index f, Lane& lane) {
    Front<T>& front = fronts_[f];
    const Index kept = front.eliminated;
    const Index panels = structure_.symmetric ? 1 : 2;
    front.delayed_lower = front.lower_block().at(kept, kept);
    if (panels == 2) front.delayed_upper = front.upper_block().at(kept, kept);
    if (delays_stay_in_place(front.delayed(), kept)) return;

    const Index rows = front.order - kept;
    const Block<T> moved{
        moved_delays_[f].reserve(*budget_, Offset{rows} * front.delayed() * panels), rows};
    const auto move_out = [&](Block<T>& from, Block<T> to) {
      for (Index j = 0; j < front.delayed(); ++j) std::copy_n(from.column(j), rows, to.column(j));
      from = to;
    };
    move_out(front.delayed_lower, moved);
    if (panels == 2) {
      move_out(front.delayed_upper, moved.at(0, front.delayed()));
      T* closer = front.lower_block().column(kept);
      std::copy(front.upper, front.upper_block().column(kept), closer);
      front.upper = closer;
    }
    lane.factors.give_back(Offset{front.order} * front.delayed() * panels);
  }

  std::shared_ptr<MemoryBudget> budget_;
  std::shared_ptr<const Structure> owner_;
  const Structure& structure_;
  Schedule schedule_;
  Footprint footprint_;
  Sweeps<T> sweeps_;
  std::vector<Lane> lanes_;
  Buffer<Front<T>> fronts_;
  Buffer<T> updates_;
  std::vector<Buffer<T>> moved_delays_;  ///< for each front, until its parent is assembled

  Method method_ = Method::cholesky;
  std::atomic<Index> failed_position_ = 0;  ///< n if none
  bool usable_ = false;
  Tally total_;
};

}  // namespace

template <class T>
std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure> structure, int threads,
                                         std::shared_ptr<MemoryBudget> budget) {
  return std::make_unique<Multifrontal<T>>(std::move(structure), threads, std::move(budget));
}

template <class T>
std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure> structure,
                                         const ExecutorSettings& settings) {
  return make_factors<T>(std::move(structure), settings.threads,
                         std::make_shared<MemoryBudget>(settings.memory_limit));
}

#define INSTANTIATE(T)                                                                     \
  template std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure>, int, \
                                                    std::shared_ptr<MemoryBudget>);        \
  template std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure>,      \
                                                    const ExecutorSettings&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
