// All that a checked solve does around the sweeps. A block takes one column of one member, and
// decides itself whether that is done. The caller's x is written only then, so it may be b.
#include "numeric/cuda/batch/member.cuh"
#include "numeric/cuda/relative_error.cuh"
#include "numeric/cuda/scaling_steps.cuh"

namespace corbel::cuda::batch {
namespace {

using State = Column::State;

/// Kahan's sum, whose error does not grow with a row's length.
template <class W>
struct CompensatedSum {
  W sum = W(0);
  W excess = W(0);

  CORBEL_DEVICE void add_product(W a, W b) {
    const W term = multiply_add(a, b, -excess);
    const W next = sum + term;
    excess = (next - sum) - term;
    sum = next;
  }
};

template <class V>
class ColumnSolve {
  using W = Wide<V>;

 public:
  CORBEL_DEVICE explicit ColumnSolve(const SolveArguments& arguments)
      : a_(arguments),
        member_(arguments.batch.members[blockIdx.x / arguments.width]),
        k_(static_cast<int>(blockIdx.x % arguments.width)),
        n_(member_.seat.rows),
        side_(arguments.operation == Operation::none ? 0 : 1),
        rows_(arguments.batch.layouts[member_.layout].sides[side_]),
        row_exponents_(arguments.batch.exponents + first_exponent(a_.batch, member_, side_)),
        column_exponents_(arguments.batch.exponents + first_exponent(a_.batch, member_, 1 - side_)),
        work_(arguments.batch, arguments.work, member_.first_row * arguments.width + k_,
              arguments.width),
        x_(static_cast<V*>(arguments.iterates) + k_ * arguments.batch.rows + member_.first_row),
        record_(arguments.columns[Offset{member_.index} * arguments.width + k_]) {}

  CORBEL_DEVICE void start() const {
    Column column{.state = takes_part() ? State::running : State::idle};
    const V* b = column.state == State::running ? column_of(a_.b) : nullptr;
    if (b != nullptr) {
      OrderedBits found[2] = {0, 0};
      for (Index i = thread_index(); i < n_; i += thread_count()) {
        raise_to(found[0], times_power_of_two(size_of(b[i]), row_exponents_[i]));
        if (!has_finite_parts(b[i])) found[1] = max(found[1], OrderedBits{key_of_place(i)});
      }
      maxima_in_block(found);
      const double size = size_from(found[0]);
      const bool narrows = a_.batch.rules.factor_scalar.bytes < a_.batch.rules.scalar.bytes;
      if (narrows && size > 0 && size <= DBL_MAX) column.exponent = std::ilogb(size);
      if (a_.batch.rules.check) column.non_finite_row = place_of_key(found[1]);
    }
    for (Index i = thread_index(); i < n_; i += thread_count()) {
      const int exponent = row_exponents_[i] - column.exponent;
      work_.set(rows_.positions[i], b != nullptr ? times_power_of_two(b[i], exponent) : W(0));
    }
    if (column.non_finite_row != none) column.state = State::non_finite;
    conclude(column);
  }

  CORBEL_DEVICE void improve() const {
    Column column = record_;
    if (column.state != State::running) return;
    const double x_size = add_correction(column);
    if (!a_.batch.rules.check) {
      column.state = State::solved;
    } else {
      const double previous = column.solves > 1 ? column.error : HUGE_VAL;
      const Residual residual = measure(x_size, column);
      column.backward_error = residual.backward_error;
      column.componentwise_error = residual.componentwise;
      column.error =
          a_.is_probe ? residual.scaled_error : max(residual.backward_error, residual.scaled_error);
      if (!a_.is_probe) decide(residual, previous, column);
    }
    conclude(column);
  }

 private:
  [[nodiscard]] CORBEL_DEVICE bool takes_part() const {
    const Role role = a_.batch.roles[member_.index];
    const bool is_served =
        a_.batch.async != nullptr ||
        (!role.is_apart && a_.batch.factors[member_.index].verdict == Verdict::sound);
    return role.is_active && is_served &&
           a_.first_column + k_ < a_.b.of(member_.seat, a_.batch.rules.scalar).columns;
  }

  [[nodiscard]] CORBEL_DEVICE V* column_of(const Operands& operands) const {
    const AnyColumns all = operands.of(member_.seat, a_.batch.rules.scalar);
    return static_cast<V*>(all.data) + (a_.first_column + k_) * all.stride;
  }

  /// Returns ‖x‖∞.
  CORBEL_DEVICE double add_correction(Column& column) const {
    const Index* positions = a_.batch.layouts[member_.layout].sides[1 - side_].positions;
    OrderedBits norms[2] = {0, 0};
    for (Index i = thread_index(); i < n_; i += thread_count()) {
      const int exponent = column_exponents_[i];
      const W change = times_power_of_two(work_.get(positions[i]), exponent + column.exponent);
      const V x(column.solves == 0 ? change : W(x_[i]) + change);
      x_[i] = x;
      const double size = modulus(W(x));
      raise_to(norms[0], size);
      raise_to(norms[1], times_power_of_two(size, -exponent));
    }
    maxima_in_block(norms);
    ++column.solves;
    column.scaled_x = size_from(norms[1]);
    return size_from(norms[0]);
  }

  /// Leaves the scaled residual in the sweeps' vector.
  [[nodiscard]] CORBEL_DEVICE Residual measure(double x_size, const Column& column) const {
    const V* values = static_cast<const V*>(a_.batch.values) + member_.ordered;
    const V* b = a_.is_probe ? nullptr : column_of(a_.b);
    const bool conjugates = a_.operation == Operation::conjugate_transpose;
    OrderedBits largest[5] = {0, 0, 0, 0, 0};
    for_each_row(rows_, n_, [&](const Share& share) {
      const int exponent = row_exponents_[share.row];
      CompensatedSum<W> product;
      double norm = 0;
      double scaled_norm = 0;
      double absolute_product = 0;
      for_each_place(rows_, share, [&](Index place, Index j) {
        const W value = conjugate_if(conjugates, W(values[place]));
        const W x(x_[j]);
        const double size = modulus(value);
        product.add_product(value, x);
        norm += size;
        scaled_norm += times_power_of_two(size, exponent + column_exponents_[j]);
        absolute_product += size * modulus(x);
      });
      const W b_i = b != nullptr ? W(b[share.row]) : W(0);
      const W r = b_i - sum_over_lanes(product.sum, share.lanes);
      norm = sum_over_lanes(norm, share.lanes);
      scaled_norm = sum_over_lanes(scaled_norm, share.lanes);
      absolute_product = sum_over_lanes(absolute_product, share.lanes);
      if (!share.leads()) return;

      work_.set(rows_.positions[share.row], times_power_of_two(r, exponent - column.exponent));
      const double r_size = has_finite_parts(r) ? modulus(r) : HUGE_VAL;
      const double b_size = modulus(b_i);
      const double r_scaled = times_power_of_two(r_size, exponent);
      const double b_scaled = times_power_of_two(b_size, exponent);
      raise_to(largest[0], relative(r_size, norm, x_size, b_size));
      raise_to(largest[1], relative(r_scaled, scaled_norm, column.scaled_x, b_scaled));
      raise_to(largest[2], relative(r_size, absolute_product, 1, b_size));
      raise_to(largest[3], r_scaled);
      raise_to(largest[4], b_scaled);
    });
    maxima_in_block(largest);
    const auto error = [&](int m) { return x_size <= DBL_MAX ? size_from(largest[m]) : HUGE_VAL; };
    return {error(0),       error(1), error(2), size_from(largest[3]), size_from(largest[4]),
            column.scaled_x};
  }

  /// An x that would need a test for singularity is left to a solver of the member's own.
  CORBEL_DEVICE void decide(const Residual& residual, double previous, Column& column) const {
    const Standards& standards = a_.batch.rules.standards;
    if (standards.is_worth_refining(column.error, previous) && column.solves <= a_.most_steps)
      return;
    const bool passes = !standards.is_inaccurate(residual) && !standards.is_huge(residual);
    column.state = passes ? State::solved : State::unsolved;
    column.is_large = standards.is_large(residual);
  }

  /// Stores the record. Every thread has read it, and b, before the last barrier.
  CORBEL_DEVICE void conclude(const Column& column) const {
    if (thread_index() == 0) record_ = column;
    if (column.state == State::idle || column.state == State::running) return;
    V* x = column_of(a_.x);
    const bool is_solved = column.state == State::solved;
    if (is_solved || x != column_of(a_.b)) {
      for (Index i = thread_index(); i < n_; i += thread_count()) {
        x[i] = is_solved ? x_[i] : V(static_cast<Real<V>>(NAN));
      }
    }
    if (thread_index() == 0 && a_.batch.async != nullptr) record_async(column);
  }

  CORBEL_DEVICE void record_async(const Column& column) const {
    const auto note = [&](AsyncOutcome outcome) { note_async(a_.batch, member_, outcome); };
    note(outcome_of(a_.batch.factors[member_.index].verdict));
    if (column.state == State::unsolved) note(AsyncOutcome::escalation_needed);
    if (column.state == State::non_finite) return note(AsyncOutcome::invalid_input);
    if (!a_.batch.rules.check) return;
    const auto bits = [](double x) { return static_cast<OrderedBits>(__double_as_longlong(x)); };
    AsyncRecord& record = *a_.batch.async;
    atomicAdd(&record.right_hand_sides, 1ULL);
    atomicMax(&record.backward_error, bits(column.backward_error));
    atomicMax(&record.componentwise_error, bits(column.componentwise_error));
    atomicMax(&record.refinement_steps, column.solves - 1);
  }

  const SolveArguments& a_;
  Member member_;
  int k_;
  Index n_;
  int side_;
  Rows rows_;  ///< of op(A), like the exponents
  const int* row_exponents_;
  const int* column_exponents_;
  FactorScalars<W> work_;
  V* x_;
  Column& record_;
};

template <class V>
__global__ void __launch_bounds__(most_threads)
    start_column(const __grid_constant__ SolveArguments a) {
  ColumnSolve<V>(a).start();
}

template <class V>
__global__ void __launch_bounds__(most_threads)
    improve_column(const __grid_constant__ SolveArguments a) {
  ColumnSolve<V>(a).improve();
}

}  // namespace

void start_columns(Context& context, const SolveArguments& arguments) {
  const auto kernel = visit_scalar(arguments.batch.rules.scalar,
                                   []<class T>(T) { return start_column<OnDevice<T>>; });
  launch_members(context, kernel, arguments, arguments.width, "taking the right-hand sides");
}

void improve_columns(Context& context, const SolveArguments& arguments) {
  const auto kernel = visit_scalar(arguments.batch.rules.scalar,
                                   []<class T>(T) { return improve_column<OnDevice<T>>; });
  launch_members(context, kernel, arguments, arguments.width, "checking the solutions");
}

}  // namespace corbel::cuda::batch
