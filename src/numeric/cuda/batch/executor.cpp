// The calls of a batch on the GPU: what is enqueued, and when the host looks.
#include <corbel/error.hpp>

#include <algorithm>
#include <bit>
#include <optional>

#include "numeric/cuda/batch/cohort.hpp"
#include "numeric/cuda/batch/probing.hpp"
#include "numeric/cuda/batch/stage.hpp"
#include "numeric/cuda/executor.hpp"
#include "numeric/cuda/factors.hpp"

namespace corbel::cuda {
namespace batch {
namespace {

void add_to(MemberSolution& solution, const Column& column, Offset index) {
  using State = Column::State;
  if (column.state == State::unsolved) solution.unsolved.push_back(index);
  if (column.state == State::non_finite && solution.non_finite_row == none) {
    solution.non_finite_row = column.non_finite_row;
    solution.non_finite_column = index;
  }
  if (column.state != State::solved) return;
  solution.backward_error = std::max(solution.backward_error, column.backward_error);
  solution.componentwise_error = std::max(solution.componentwise_error, column.componentwise_error);
  solution.refinement_steps = std::max(solution.refinement_steps, column.solves - 1);
  solution.is_large = solution.is_large || column.is_large;
}

class CudaBatchExecutor final : public BatchExecutor {
 public:
  CudaBatchExecutor(std::vector<Seat> seats, const BatchRules& rules, std::span<const double> shift,
                    const ExecutorSettings& settings)
      : context_(settings),
        seats_(std::move(seats)),
        batch_{rules},
        cohort_(context_, shift),
        factors_(seats_.size()),
        solutions_(seats_.size()) {
    batch_.roles = device_roles_.reserve(seats_.size());
    batch_.factors = device_factors_.assign(factors_);
    context_.fill(async_.reserve(1), 0, sizeof(AsyncRecord));
  }

  void plan(std::span<const SharedPlan> plans, std::span<const Index> plan_of_member) override {
    const DeviceScope device(context_.device());
    ++generation_;
    widest_ = 0;
    cohort_.plan(seats_, plans, plan_of_member, batch_);
  }

  void set_roles(std::span<const Role> roles) override {
    const DeviceScope device(context_.device());
    roles_.assign(roles.begin(), roles.end());
    device_roles_.assign(roles_);
  }

  void set_stream(CUstream_st* stream) override { context_.set_stream(stream); }

  void set_tolerance(double tolerance) override {
    if (std::exchange(batch_.rules.standards.tolerance, tolerance) != tolerance) ++generation_;
  }

  void factor(const Operands& values, Call call) override {
    const DeviceScope device(context_.device());
    require_capturable(call == Call::refactor_async && values_.is_ready(values));
    const Batch batch = call == Call::refactor_async ? recording() : batch_;
    if (call == Call::factor && cohort_.return_to_cholesky()) ++generation_;
    for (Index m = 0; m < std::ssize(seats_); ++m) {
      if (roles_[m].is_active) solutions_[m].is_large = false;
    }
    const Operands placed =
        values_.place(values, seats_where([&](Index m) { return roles_[m].is_active; }));
    values_.upload();
    cohort_.load(batch, placed, call == Call::factor);
    cohort_.factor(batch);
  }

  std::span<const MemberFactors> review() override {
    const DeviceScope device(context_.device());
    fetch(device_factors_, factors_);
    if (has(Verdict::pending)) {
      if (cohort_.give_up_cholesky()) ++generation_;
      cohort_.factor(batch_);
      fetch(device_factors_, factors_);
    }
    if (has(Verdict::pending)) {
      throw DeviceError(
          "the GPU stalled in the factorization of a batch. If the card is healthy and not being "
          "debugged, this is a fault in Corbel; the CPU can take its place");
    }
    if (has(Verdict::doubtful)) probe();
    return factors_;
  }

  [[nodiscard]] AnyColumns values_of(Index member) const override {
    const Offset first = cohort_.first_given(member) * batch_.rules.scalar.bytes;
    return {static_cast<std::byte*>(batch_.values) + first, seats_[member].values};
  }

  std::span<const MemberSolution> solve(Operation operation, const Operands& b,
                                        const Operands& x) override {
    const DeviceScope device(context_.device());
    const std::span<const Seat> served = seats_where([&](Index m) {
      if (!roles_[m].is_active) return false;
      solutions_[m] = {};
      return !roles_[m].is_apart && factors_[m].verdict == Verdict::sound;
    });
    const auto is_running = [](const Column& one) { return one.state == Column::State::running; };
    for_each_panel(batch_, served, operation, b, x, [&](SolveArguments arguments) {
      arguments.most_steps = most_refinement_steps;
      columns_.resize(seats_.size() * arguments.width);
      do {
        improve(arguments);
        fetch(device_columns_, columns_);
      } while (std::ranges::any_of(columns_, is_running));
      for (Offset k = 0; k < std::ssize(columns_); ++k) {
        add_to(solutions_[k / arguments.width], columns_[k],
               arguments.first_column + k % arguments.width);
      }
    });
    return solutions_;
  }

  void solve_async(Operation operation, const Operands& b, const Operands& x) override {
    const DeviceScope device(context_.device());
    require_capturable(b_.is_ready(b) && x_.is_ready(x) &&
                       std::min<Offset>(b.all.columns, sweep_width) <= widest_);
    const std::span<const Seat> served = seats_where([&](Index m) { return roles_[m].is_active; });
    for_each_panel(recording(), served, operation, b, x, [&](SolveArguments arguments) {
      arguments.most_steps = batch_.rules.check ? batch_.rules.async_refinement_steps : 0;
      for (int step = 0; step <= arguments.most_steps; ++step) improve(arguments);
    });
  }

  AsyncFindings async_findings() override {
    const DeviceScope device(context_.device());
    // The wait comes last, so that a graph launched next, on any stream, finds the record cleared.
    const AsyncRecord* downloaded = context_.download_later<AsyncRecord>(async_.data());
    context_.fill(async_.data(), 0, sizeof(AsyncRecord));
    context_.finish();
    const AsyncRecord& record = *downloaded;
    return {{.outcome = static_cast<AsyncOutcome>(record.worst >> 32U),
             .reason = {},
             .factorizations = static_cast<Offset>(record.factorizations),
             .right_hand_sides = static_cast<Offset>(record.right_hand_sides),
             .backward_error = std::bit_cast<double>(record.backward_error),
             .componentwise_error = std::bit_cast<double>(record.componentwise_error),
             .refinement_steps = record.refinement_steps},
            static_cast<Index>(~record.worst)};
  }

  [[nodiscard]] Offset generation() const override { return generation_; }
  [[nodiscard]] Offset peak_bytes() const override { return context_.peak_bytes(); }

 private:
  void require_capturable(bool is_capturable) const {
    if (is_capturable || !is_capturing(context_.stream())) return;
    throw InputError(
        "this call cannot be captured; use the asynchronous calls, with arrays in device memory, "
        "and make one like call before the capture");
  }

  [[nodiscard]] Batch recording() const {
    Batch batch = batch_;
    batch.async = async_.data();
    return batch;
  }

  [[nodiscard]] bool has(Verdict verdict) const {
    return std::ranges::find(factors_, verdict, &MemberFactors::verdict) != factors_.end();
  }

  template <class T>
  void fetch(const Buffer<T>& device, std::vector<T>& host) {
    context_.download(host.data(), device.data(), host.size() * sizeof(T));
  }

  /// Lasts until the next call.
  template <class Test>
  std::span<const Seat> seats_where(Test&& test) {
    chosen_.clear();
    for (Index m = 0; m < std::ssize(seats_); ++m) {
      if (test(m)) chosen_.push_back(seats_[m]);
    }
    return chosen_;
  }

  SolveArguments with_room(const Batch& batch, int width) {
    // Wider work moves these buffers, and the sweeps' own.
    if (width > widest_) ++generation_;
    widest_ = std::max(widest_, width);
    return {.batch = batch,
            .width = width,
            .work = work_.reserve(batch.rows * width * batch.rules.factor_scalar.bytes),
            .iterates = iterates_.reserve(batch.rows * width * batch.rules.scalar.bytes),
            .columns = device_columns_.reserve(seats_.size() * width)};
  }

  void improve(const SolveArguments& arguments) {
    cohort_.sweep(arguments, arguments.operation);
    improve_columns(context_, arguments);
  }

  /// Starts the columns, as many at a time as a sweep takes, and has `finish` see to them.
  template <class Finish>
  void for_each_panel(const Batch& batch, std::span<const Seat> served, Operation operation,
                      const Operands& b, const Operands& x, Finish&& finish) {
    // A graph must serve whichever members are active when it is replayed.
    Offset columns = batch.async != nullptr ? b.all.columns : 0;
    for (const Seat& seat : served) {
      columns = std::max(columns, b.of(seat, batch.rules.scalar).columns);
    }
    const Operands placed_b = b_.place(b, served);
    const Operands placed_x = x_.place(x, served, &b_);
    b_.upload();
    for (Offset first = 0; first < columns; first += sweep_width) {
      SolveArguments arguments =
          with_room(batch, static_cast<int>(std::min<Offset>(sweep_width, columns - first)));
      arguments.operation = operation;
      arguments.b = placed_b;
      arguments.x = placed_x;
      arguments.first_column = first;
      start_columns(context_, arguments);
      finish(arguments);
    }
    x_.download();
  }

  /// Tests all doubtful members for singularity at once.
  void probe() {
    SolveArguments arguments = with_room(batch_, 1);
    arguments.is_probe = true;
    columns_.resize(seats_.size());
    const auto iterate_inversely = [&](Operation operation) {
      cohort_.sweep(arguments, operation);
      normalize_probes(context_, arguments);
      fetch(device_columns_, columns_);
      return columns_;
    };
    start_probes(context_, arguments);
    const std::vector<Column> left = iterate_inversely(Operation::conjugate_transpose);
    const std::vector<Column> right = iterate_inversely(Operation::none);
    const double perturbation = request_for(Method::lu, batch_.rules).perturbation;
    std::vector<std::optional<Probing>> probings(seats_.size());
    for (Index m = 0; m < std::ssize(seats_); ++m) {
      if (factors_[m].verdict != Verdict::doubtful) continue;
      probings[m].emplace(left[m], right[m], factors_[m].perturbed > 0 ? perturbation : 0);
    }

    for (improve_columns(context_, arguments);; improve(arguments)) {
      fetch(device_columns_, columns_);
      for (Index m = 0; m < std::ssize(seats_); ++m) {
        if (factors_[m].verdict == Verdict::doubtful) judge(factors_[m], *probings[m], columns_[m]);
      }
      if (!has(Verdict::doubtful)) break;
    }
    device_factors_.assign(factors_);
  }

  void judge(MemberFactors& member, Probing& probing, const Column& z) const {
    member.verdict = probing.take(z, batch_.rules.standards.singularity_threshold);
    const bool is_cleared = member.verdict == Verdict::sound;
    member.shows_inertia = is_cleared && member.is_stable;
    member.cleared_perturbed = is_cleared ? member.perturbed : none;
    member.cleared_pivot = member.smallest_pivot;
  }

  Context context_;
  std::vector<Seat> seats_;
  Batch batch_;
  Cohort cohort_;
  Stage values_{context_, batch_.rules.scalar};
  Stage b_{context_, batch_.rules.scalar};
  Stage x_{context_, batch_.rules.scalar};
  Offset generation_ = 0;
  int widest_ = 0;

  std::vector<Role> roles_;
  std::vector<MemberFactors> factors_;
  std::vector<Column> columns_;
  std::vector<MemberSolution> solutions_;
  std::vector<Seat> chosen_;
  Buffer<Role> device_roles_{context_};
  Buffer<MemberFactors> device_factors_{context_};
  Buffer<Column> device_columns_{context_};
  Buffer<AsyncRecord> async_{context_};
  Buffer<std::byte> work_{context_};
  Buffer<std::byte> iterates_{context_};
};

}  // namespace
}  // namespace batch

std::unique_ptr<BatchExecutor> make_batch_executor(std::vector<Seat> seats, const BatchRules& rules,
                                                   std::span<const double> shift,
                                                   const ExecutorSettings& settings) {
  return std::make_unique<batch::CudaBatchExecutor>(std::move(seats), rules, shift, settings);
}

}  // namespace corbel::cuda
