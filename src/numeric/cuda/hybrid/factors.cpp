#include "numeric/cuda/hybrid/factors.hpp"

#include <corbel/error.hpp>

#include "numeric/cuda/description.hpp"
#include "numeric/cuda/factor/launches.hpp"
#include "numeric/cuda/hybrid/store.hpp"
#include "numeric/cuda/moves.hpp"
#include "numeric/cuda/solve/stored.hpp"

namespace corbel::cuda {
namespace {

static_assert(sweep_width == schedule::most_sweep_vectors);
static_assert(sizeof(Tally) <= schedule::region_alignment);

/// An update block on its way to pageable memory passes through this much pinned memory.
constexpr Offset staging_bytes = Offset{16} << 20;

template <class T>
class SlicedFactors final : public HybridFactors<T> {
  using D = OnDevice<T>;
  using R = Real<T>;

 public:
  SlicedFactors(Context& context, std::shared_ptr<const Structure> structure, Offset device_bytes)
      : context_(context),
        structure_(std::move(structure)),
        store_(context, *structure_, sizeof(T), device_bytes - spill_bytes<D>(context),
               small_fronts_fit<D>(context) ? schedule::default_crowd
                                            : std::numeric_limits<Index>::max()) {}

  [[nodiscard]] Offset host_bytes() const override { return store_.plan().host_bytes(); }

  FactorSummary factor(const T* entries, const FactorRequest& request) override {
    if (request.pivoting == Pivoting::delayed && request.method != Method::cholesky) {
      throw MemoryError(
          "delayed pivoting needs all of the factors in the GPU's memory, and they do not fit; "
          "allow more, or solve on the CPU");
    }
    const DeviceScope scope(context_.device());
    method_ = request.method;
    const PivotRule<D> rule{method_, static_cast<R>(request.negligible),
                            static_cast<R>(request.perturbation),
                            static_cast<R>(request.pivot_threshold)};
    store_.factor(entries, [&](const StoredSlice& slice, std::byte* program, std::byte* image) {
      factor_slice(slice, program, image, rule);
    });
    Tally tally{};
    context_.download(&tally, store_.tally(), sizeof(tally));
    return summarize<R>(tally, method_, request.pivoting);
  }

  [[nodiscard]] std::vector<T> update_block() const override {
    std::vector<T> block(Offset{structure_->border} * structure_->border);
    copy_update_block(block.data());
    return block;
  }

  void copy_update_block(T* block) const override {
    copy_update_columns(0, structure_->border, block);
  }

  void copy_update_columns(Index first, Index count, T* columns) const override {
    if (count == 0) return;
    const DeviceScope scope(context_.device());
    const auto* packed = reinterpret_cast<const T*>(store_.border_block());
    if (packed == nullptr) throw InputError("the update block has been released");
    const Index order = structure_->border;
    if (context_.can_address(columns)) {
      return unpack_update_columns(context_, packed, order, method_, first, count, columns);
    }
    const Offset column_bytes = order * Offset{sizeof(T)};
    const auto width =
        static_cast<Index>(std::clamp<Offset>(staging_bytes / column_bytes, 1, count));
    const PinnedBlock stage(width * column_bytes, 1);
    for (Index done = 0; done < count; done += width) {
      const Index some = std::min(width, count - done);
      unpack_update_columns(context_, packed, order, method_, first + done, some,
                            reinterpret_cast<T*>(stage.on_device()));
      context_.finish();
      std::copy_n(reinterpret_cast<const T*>(stage.data()), Offset{some} * order,
                  columns + Offset{done} * order);
    }
  }

  void release_update_block() override { store_.release_working_memory(); }

  void forward(T* x, int count, Operation operation) override {
    sweep(Direction::forward, on_device(x), count, operation);
  }
  void backward(T* x, int count, Operation operation) override {
    sweep(Direction::backward, on_device(x), count, operation);
  }
  void forward_alone(T* x, int count, Operation operation) override {
    forward(x, count, operation);
  }
  void backward_alone(T* x, int count, Operation operation) override {
    backward(x, count, operation);
  }

  void describe(bool with_columns, const PivotVisitor& visit) const override {
    const DeviceScope scope(context_.device());
    Array<std::byte> copy;
    for (std::size_t s = 0; s < store_.plan().slices.size(); ++s) {
      const StoredSlice& slice = store_.slice(s);
      const FactorsOnHost<T> stored{reinterpret_cast<const T*>(store_.sides_on_host(s, copy)),
                                    side_size(slice), store_.signs() + slice.first_sign_word,
                                    slice.first_position};
      describe_factors_on_host(context_, stored, slice_elimination(*structure_, slice, sizeof(T)),
                               method_, with_columns, visit);
    }
  }

  [[nodiscard]] Determinant determinant() const override {
    const DeviceScope scope(context_.device());
    std::vector<T> pivots(structure_->n - structure_->border);
    context_.download(pivots.data(), store_.pivots(), pivots.size() * sizeof(T));
    return product_of<T>(pivots);
  }

 private:
  static Offset side_size(const StoredSlice& slice) { return slice.sizes.side / Offset{sizeof(T)}; }

  [[nodiscard]] FactorOutput<D> output(const StoredSlice& slice, std::byte* image) const {
    return {reinterpret_cast<D*>(image), side_size(slice), reinterpret_cast<D*>(store_.pivots()),
            store_.signs() + slice.first_sign_word, reinterpret_cast<Tally*>(store_.tally())};
  }

  void factor_slice(const StoredSlice& slice, std::byte* memory, std::byte* image,
                    PivotRule<D> rule) {
    const SliceProgram& program = slice.program;
    const FactorArguments<D> arguments{
        .fronts = program.fronts.in(memory),
        .children = program.children.in(memory),
        .rows_in_parent = program.rows_in_parent.in(memory),
        .splits = program.splits.in(memory),
        .entry_starts = program.entry_starts.in(memory),
        .entries = program.entries.in(memory),
        .values = reinterpret_cast<const D*>(program.values.in(memory)),
        .rule = rule,
        .output = output(slice, image),
        .arena = reinterpret_cast<D*>(store_.workspace()),
        .finished_children = program.finished_children.in(memory),
        .finished_levels = program.finished_levels.in(memory),
        .finished_columns = program.finished_columns.in(memory),
        .tasks = program.tasks.in(memory),
        .ticket = program.tickets.in(memory)};
    launch_all(context_, arguments, program.launches, spill_);
  }

  /// Between the two sweeps, y waits in x.
  void sweep(Direction direction, D* x, int count, Operation operation) {
    const DeviceScope scope(context_.device());
    const SweptSide side(method_, direction, operation);
    store_.sweep(direction, side.index, [&](const StoredSlice& slice, std::byte* image) {
      const Offset pivots = Offset{slice.end_position - slice.first_position} * count;
      const Offset bytes = pivots * Offset{sizeof(T)};
      D* own = x + Offset{slice.first_position} * count;
      SweepArguments<D> arguments = side.arguments(output(slice, image), x, count);
      slice.sweeps.point(direction, image + schedule::sides_of(*structure_) * slice.sizes.side,
                         arguments);
      arguments.tickets = reinterpret_cast<unsigned*>(store_.vectors());
      arguments.y = reinterpret_cast<D*>(store_.vectors() + schedule::region_alignment);
      arguments.inboxes = arguments.y + pivots;
      if (direction == Direction::forward) {
        const Offset inbox_bytes = slice.sweeps.inbox_size * count * Offset{sizeof(T)};
        context_.fill(store_.vectors(), unpublished_byte,
                      schedule::region_alignment + bytes + inbox_bytes);
        launch_sweep(context_, direction, arguments);
        context_.copy(own, bytes, arguments.y, bytes, bytes, 1);
      } else {
        context_.fill(store_.vectors(), unpublished_byte, schedule::region_alignment);
        context_.copy(arguments.y, bytes, own, bytes, bytes, 1);
        context_.fill(own, unpublished_byte, bytes);
        launch_sweep(context_, direction, arguments);
      }
    });
  }

  Context& context_;
  std::shared_ptr<const Structure> structure_;
  HybridStore store_;
  Buffer<std::byte> spill_{context_};
  Method method_ = Method::cholesky;
};

}  // namespace

template <class T>
std::unique_ptr<HybridFactors<T>> make_hybrid_factors(Context& context,
                                                      std::shared_ptr<const Structure> structure,
                                                      Offset device_bytes) {
  const DeviceScope scope(context.device());
  return std::make_unique<SlicedFactors<T>>(context, std::move(structure), device_bytes);
}

#define CORBEL_INSTANTIATE(T)                                     \
  template std::unique_ptr<HybridFactors<T>> make_hybrid_factors( \
      Context&, std::shared_ptr<const Structure>, Offset);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
