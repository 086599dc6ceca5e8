#include "numeric/cpu/sweeps.hpp"

#include "numeric/cpu/blas.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/trapezoid.hpp"

namespace corbel::cpu {
namespace {

/// Values that one thread copies or conjugates at a time.
constexpr Offset copy_grain = 1 << 16;

bool is_hermitian(Method method) { return method == Method::cholesky || method == Method::ldlh; }

/// Starts to fetch the head of a front's factor, which is all of a small one. The processor cannot
/// foresee the order in which its short columns are read.
template <class T>
void prefetch(const Front<T>& front, bool upper) {
  constexpr Offset line = 64 / sizeof(T);
  constexpr Offset most_lines = 48;
  const T* factor = upper ? front.upper : front.lower;
  const Offset size = std::min(Offset{front.order} * front.eliminated, most_lines * line);
  for (Offset k = 0; k < size; k += line) __builtin_prefetch(factor + k);
}

/// Rows of interleaved vectors, which are the columns of a Block. One vector is the common case,
/// and too short for a call or a loop.
template <class T>
void copy_row(Block<T> from, Index i, Block<T> to, Index j) {
  if (to.stride == 1) {
    to.data[j] = from.data[i];
  } else {
    std::copy_n(from.column(i), to.stride, to.column(j));
  }
}

template <class T>
void add_row(Block<T> from, Index i, Block<T> to, Index j) {
  if (to.stride == 1) {
    to.data[j] += from.data[i];
  } else {
    for (Index v = 0; v < to.stride; ++v) to(v, j) += from(v, i);
  }
}

/// local <- D⁻¹ local.
template <class T>
void divide_by_pivots(const Front<T>& front, bool hermitian, Block<T> local) {
  for (Index k = 0; k < front.eliminated; ++k) {
    const T* inverse = front.inverse + 2 * k;
    if (inverse[1] == T(0)) {
      for (Index v = 0; v < local.stride; ++v) local(v, k) = times(inverse[0], local(v, k));
      continue;
    }
    const T above = hermitian ? conjugate(inverse[1]) : inverse[1];
    for (Index v = 0; v < local.stride; ++v) {
      const T first = local(v, k);
      const T second = local(v, k + 1);
      local(v, k) = times(inverse[0], first) + times(above, second);
      local(v, k + 1) = times(inverse[1], first) + times(inverse[2], second);
    }
    ++k;
  }
}

/// Where the caller puts the solution for what an LU factorization has left to it.
template <class T>
std::span<const Index> postponed_unknowns(std::span<const Front<T>> fronts, Method method,
                                          Operation operation) {
  if (method != Method::lu || fronts.empty()) return {};
  const Front<T>& root = fronts.back();
  const Index* unknowns = operation == Operation::none ? root.columns : root.rows;
  return {unknowns + root.eliminated, unknowns + root.summed};
}

}  // namespace

template <class T>
Sweeps<T>::Sweeps(const Structure& structure, const Schedule& schedule, MemoryBudget& budget)
    : structure_(structure),
      schedule_(schedule),
      budget_(budget),
      layout_(lay_out_blocks(structure, schedule, [](Index updates) { return Offset{updates}; })) {}

template <class T>
Offset Sweeps<T>::reserve_front_vectors(std::span<const Front<T>> fronts, int count) {
  // Whole cache lines, so that lanes share none and results do not depend on a lane's alignment.
  constexpr Offset line = 16;
  Offset size = 0;
  for (const Front<T>& front : fronts) size = std::max(size, Offset{front.order} * count);
  size = (size / line + 1) * line;
  front_vectors_.reserve(budget_, size * schedule_.lanes);
  return size;
}

template <class T>
void Sweeps<T>::conjugate_all(T* x, int count) const {
  if constexpr (is_complex<T>) {
    parallel_for(schedule_.threads, Offset{structure_.n} * count, copy_grain,
                 [&](Offset i) { x[i] = conjugate(x[i]); });
  }
}

// Conjugating the vectors before and after a sweep conjugates its factor. A transposed LU solve
// exchanges L with Uᵀ, and rows with columns.
template <class T>
void Sweeps<T>::forward(std::span<const Front<T>> fronts, Method method, Operation operation, T* x,
                        int count) {
  const bool hermitian = is_hermitian(method);
  const bool conjugated =
      operation == (hermitian ? Operation::transpose : Operation::conjugate_transpose);
  const bool transposed = method == Method::lu && operation != Operation::none;
  const Offset lane_size = reserve_front_vectors(fronts, count);
  passed_.reserve(budget_, layout_.size * count);
  const Block<T> global{x, count};
  const auto passed = [&](Index f) {
    return Block<T>{passed_.data() + layout_.offsets[f] * count, count};
  };

  const auto sweep_front = [&](Index f, Block<T> local, bool shared) {
    const Front<T>& front = fronts[f];
    if (f + 1 < structure_.fronts()) prefetch(fronts[f + 1], transposed);
    const Index pivots = structure_.pivots(f);
    const Block<T> updates = local.at(0, front.summed);
    std::fill(updates.data, local.column(front.order), T(0));
    for (const Index child : structure_.children(f)) {
      const auto map = structure_.rows_in_parent(child);
      const Block<T> sums = passed(child);
      Index i = 0;
      for (; i < std::ssize(map) && map[i] < pivots; ++i) {
        add_row(sums, i, global, structure_.pivot_starts[f] + map[i]);
      }
      for (; i < std::ssize(map); ++i) add_row(sums, i, updates, map[i] - pivots);
    }
    const Index* positions = transposed ? front.columns : front.rows;
    for (Index i = 0; i < front.summed; ++i) copy_row(global, positions[i], local, i);
    const Block<T> factor = transposed ? front.upper_block() : front.lower_block();
    Trapezoid<T>{factor, front.order, front.eliminated, local, shared}.solve();
    divide_by_pivots(front, hermitian, local);
    for (Index i = 0; i < front.summed; ++i) copy_row(local, i, global, positions[i]);
    std::copy(updates.data, local.column(front.order), passed(f).data);
  };

  const SerialBlas serial_blas;
  if (conjugated) conjugate_all(x, count);
  for (Index stage = 0; stage < schedule_.stages(); ++stage) {
    run_stage(schedule_, stage, [&](std::span<const Index> job, int lane, bool shared) {
      for (const Index f : job) sweep_front(f, {&front_vectors_[lane * lane_size], count}, shared);
    });
  }
  for (Index i = 0; i < structure_.border; ++i) {
    add_row(passed(structure_.fronts() - 1), i, global, structure_.n - structure_.border + i);
  }
  const auto postponed = postponed_unknowns(fronts, method, operation);
  const Block<T> displaced{displaced_.reserve(budget_, std::ssize(postponed) * count), count};
  for (Index i = 0; i < std::ssize(postponed); ++i) copy_row(global, postponed[i], displaced, i);
  if (conjugated) conjugate_all(x, count);
}

template <class T>
void Sweeps<T>::backward(std::span<const Front<T>> fronts, Method method, Operation operation, T* x,
                         int count) {
  const bool conjugated = is_hermitian(method) ? operation != Operation::transpose
                                               : operation == Operation::conjugate_transpose;
  const bool with_upper = method == Method::lu && operation == Operation::none;
  const Offset lane_size = reserve_front_vectors(fronts, count);
  const Offset size = Offset{structure_.n} * count;
  // An LU pivot reads at its row's position and writes at its column's, so it reads from a copy.
  const Block<T> source{method == Method::lu ? passed_.reserve(budget_, size) : x, count};
  const Block<T> global{x, count};

  const auto sweep_front = [&](Index f, Block<T> local, bool shared) {
    const Front<T>& front = fronts[f];
    if (f > 0) prefetch(fronts[f - 1], with_upper);
    if (front.eliminated == 0) return;
    const Index* equations = with_upper ? front.rows : front.columns;
    const Index* unknowns = with_upper ? front.columns : front.rows;
    Index i = 0;
    for (; i < front.eliminated; ++i) copy_row(source, equations[i], local, i);
    for (; i < front.summed; ++i) copy_row(global, unknowns[i], local, i);
    for (const Index position : structure_.update_rows(f)) copy_row(global, position, local, i++);
    const Block<T> factor = with_upper ? front.upper_block() : front.lower_block();
    Trapezoid<T>{factor, front.order, front.eliminated, local, shared}.solve_transposed();
    for (i = 0; i < front.eliminated; ++i) copy_row(local, i, global, unknowns[i]);
  };

  const SerialBlas serial_blas;
  if (conjugated) conjugate_all(x, count);
  if (source.data != x) {
    parallel_for(schedule_.threads, size, copy_grain, [&](Offset i) { source.data[i] = x[i]; });
  }
  const auto postponed = postponed_unknowns(fronts, method, operation);
  const Block<T> displaced{displaced_.data(), count};
  for (Index i = 0; i < std::ssize(postponed); ++i) copy_row(displaced, i, source, postponed[i]);
  for (Index stage = schedule_.stages() - 1; stage >= 0; --stage) {
    run_stage(schedule_, stage, [&](std::span<const Index> job, int lane, bool shared) {
      for (auto f = job.rbegin(); f != job.rend(); ++f) {
        sweep_front(*f, {&front_vectors_[lane * lane_size], count}, shared);
      }
    });
  }
  if (conjugated) conjugate_all(x, count);
}

#define INSTANTIATE(T) template class Sweeps<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
