// Where the caller's forward step gives w, the device's sweep gives K w: K is the pivot's gain
// times its share in L. The device's backward sweep takes K D w where the caller's takes w.
#include "solver/solve_steps.hpp"

#include "core/interruption.hpp"
#include "solver/convention.hpp"
#include "solver/kind.hpp"

namespace corbel {
namespace {

/// The most vectors that every device's sweeps take.
constexpr Offset step_width = 16;

// Each table has an entry for each step of the elimination. Equations come in, and unknowns go out.
enum IndexTable { row_in, row_out, position_in, position_out, slot, partner, index_tables };
enum WeightTable {
  scale_in,
  scale_out,
  border_in,  ///< a Schur row is scaled as it enters a sweep, so that the caller never sees that
  border_out,
  after_forward,  ///< this and the next two each have the partners' weights next to them
  middle = after_forward + 2,
  before_backward = middle + 2,
  weight_tables = before_backward + 2,
};

/// The tables in host memory, with weights of type W.
template <class W>
class Tables {
 public:
  Tables(const Structure& structure, Scaling scaling, Method method, Operation operation)
      : indices(Offset{structure.n} * index_tables),
        weights(Offset{structure.n} * weight_tables, W(0)),
        structure_(structure),
        scaling_(std::move(scaling)),
        method_(method),
        in_(operation == Operation::none ? 0 : 1),
        conjugated_(operation == Operation::conjugate_transpose) {}

  void add(const Pivot& pivot) {
    const PivotShares shares = share_out(pivot.d, method_);
    const Pivot::Side& side = pivot.sides[in_];
    const PivotMatrix k = (side.gain * shares.ends[in_]).conjugated_if(conjugated_);
    const PivotMatrix d =
        (in_ == 0 ? shares.middle : shares.middle.transposed()).conjugated_if(conjugated_);
    set_block(after_forward, k.inverse());
    set_block(middle, d.inverse());
    set_block(before_backward, k * d);
    for (int i = 0; i < d.order; ++i, ++step_) {
      place(side.positions[i], pivot.sides[1 - in_].positions[i]);
      index(slot) = side.slots[i];
      index(partner) = step_ + d.order - 1 - 2 * i;
    }
  }

  void add_border() {
    for (; step_ < structure_.n; ++step_) {
      place(step_, step_);
      index(slot) = index(partner) = step_;
      std::swap(weight(scale_in), weight(border_in));
      std::swap(weight(scale_out), weight(border_out));
      weight(after_forward) = 1.0 / weight(border_in);
      weight(middle) = 1;
      weight(before_backward) = 1.0 / weight(border_out);
    }
  }

  Array<Index> indices;
  Array<W> weights;

 private:
  Index& index(IndexTable table) { return indices[Offset{structure_.n} * table + step_]; }
  W& weight(int table, int ahead = 0) {
    return weights[Offset{structure_.n} * table + step_ + ahead];
  }

  void set_block(WeightTable table, const PivotMatrix& block) {
    for (int i = 0; i < block.order; ++i) {
      weight(table, i) = narrowed<W>(block(i, i));
      weight(table + 1, i) = narrowed<W>(block(i, 1 - i));
    }
  }

  void place(Index in, Index out) {
    const std::array orders{&structure_.row_order, &structure_.column_order};
    const std::array exponents{&scaling_.rows, &scaling_.columns};
    index(row_in) = (*orders[in_])[index(position_in) = in];
    index(row_out) = (*orders[1 - in_])[index(position_out) = out];
    weight(scale_in) = std::ldexp(1.0, (*exponents[in_])[index(row_in)]);
    weight(scale_out) = std::ldexp(1.0, (*exponents[1 - in_])[index(row_out)]);
    weight(border_in) = weight(border_out) = 1;
  }

  const Structure& structure_;
  Scaling scaling_;
  Method method_;
  int in_;  ///< the side of the equations
  bool conjugated_;
  Index step_ = 0;
};

}  // namespace

template <class T>
void SolveSteps<T>::make_tables(Operation operation) {
  const std::pair wanted(engine_.system.factorizations(), operation);
  if (tabled_ == wanted) return;
  tabled_.reset();
  Tables<DoubleOf<T>> tables(engine_.system.structure(), engine_.executor().scaling(),
                             method_for<T>(engine_.system.kind()), operation);
  engine_.executor().factors()->describe(false, [&](const Pivot& pivot) { tables.add(pivot); });
  tables.add_border();
  engine_.system.workbench().step_indices.assign(tables.indices);
  engine_.system.workbench().step_weights.assign(tables.weights);
  tabled_ = wanted;
}

template <class T>
void SolveSteps<T>::apply_panel(SolveStep first, SolveStep last, Operation operation,
                                DenseView<const T> b, DenseView<T> x) {
  Workbench<T>& workbench = engine_.system.workbench();
  Executor<T>& executor = engine_.executor();
  const Index n = workbench.n;
  const auto count = static_cast<int>(b.columns);
  const auto indices = [&](IndexTable table) {
    return workbench.step_indices.data() + Offset{n} * table;
  };
  const auto weights = [&](int table) { return workbench.step_weights.data() + Offset{n} * table; };

  // The vectors go back and forth between two arrays, interleaved as the sweeps want them.
  Strided<const T> from = strided(workbench.stage(b, workbench.b));
  T* current = workbench.x.reserve(count).data;
  T* spare = workbench.r.reserve(count).data;
  const auto move = [&](const Index* targets, const Index* sources, WeightTable table) {
    const Index* partners = table >= after_forward ? indices(partner) : nullptr;
    std::swap(current, spare);
    executor.move_rows({n, targets, sources, weights(table), partners, weights(table + 1)}, from,
                       {current, count, 1}, count);
    from = {current, count, 1};
  };
  const auto includes = [&](SolveStep step) { return first <= step && step <= last; };
  if (includes(SolveStep::permute)) move(nullptr, indices(row_in), scale_in);
  if (includes(SolveStep::forward)) {
    move(indices(position_in), nullptr, border_in);
    executor.factors()->forward_alone(current, count, operation);
    move(nullptr, indices(slot), after_forward);
  }
  if (includes(SolveStep::diagonal)) move(nullptr, nullptr, middle);
  if (includes(SolveStep::backward)) {
    move(indices(slot), nullptr, before_backward);
    executor.factors()->backward_alone(current, count, operation);
    move(nullptr, indices(position_out), border_out);
  }
  if (includes(SolveStep::unpermute)) move(indices(row_out), nullptr, scale_out);

  const DenseView<T> result = workbench.reaches(x.data) ? x : DenseView<T>{spare, n, count};
  executor.move_rows({.rows = n}, from, strided(result), count);
  if (result.data != x.data) workbench.copy(result, x);
}

template <class T>
void SolveSteps<T>::apply(SolveStep first, SolveStep last, Operation operation,
                          DenseView<const T> b, DenseView<T> x) {
  if (b.rows == 0 || b.columns == 0) return;
  make_tables(operation);
  for (Offset column = 0; column < b.columns; column += step_width) {
    const Offset count = std::min(step_width, b.columns - column);
    Interruption::poll();
    apply_panel(first, last, operation, columns_of(b, column, count), columns_of(x, column, count));
  }
}

#define INSTANTIATE(T) template class SolveSteps<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
