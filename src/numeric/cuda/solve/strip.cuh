// A warp's running sums for some rows of a matrix-vector product, for one vector or up to 16.
#pragma once

#include <cstdint>

#include "kernels/memory.cuh"
#include "kernels/mma.cuh"
#include "kernels/sync.cuh"
#include "kernels/warp.cuh"
#include "numeric/cuda/solve/arguments.hpp"

namespace corbel::cuda {

/// Elements from one row to the next of vectors in shared memory; padded against bank conflicts.
template <bool Wide>
inline constexpr int vector_stride = Wide ? 18 : 1;

/// A column-major piece of the factors.
template <class T>
struct Operand {
  const T* data;
  int stride;
  int rows;
  int columns;
};

/// `Groups` groups of 8 sums: of rows of the factors or, if `Transposed`, of their columns. Lane
/// 4 g + t works on sum g of each group, and the four lanes of a sum share out its terms. For one
/// vector they hold parts of the sum. For many they hold four vectors each, as the tensor cores
/// leave them, numbered so that together they read and write whole sectors.
template <class T, bool Wide, bool Transposed, int Groups>
class Strip {
  static constexpr int held = Wide ? 4 : 1;
  static constexpr int stride = vector_stride<Wide>;
  /// A lane takes this many consecutive terms, which a transposed strip can load at once.
  static constexpr int run = sizeof(T) <= 8 ? 2 : 1;

 public:
  /// One number for each of the lane's sums.
  struct Indices {
    Index of[Groups];
  };
  /// The lane's share of `Steps` x 4 terms of each sum.
  template <int Steps>
  struct Entries {
    T at[Groups][Steps];
  };

  CORBEL_DEVICE Strip(const SweepArguments<T>& arguments, int first_row)
      : arguments_(arguments), first_row_(first_row + lane_index() / 4) {
    clear();
  }

  CORBEL_DEVICE void clear() {
#pragma unroll
    for (int i = 0; i < Groups * held; ++i) sums_[i / held][i % held] = T(0);
  }

  [[nodiscard]] CORBEL_DEVICE int row(int group) const { return first_row_ + 8 * group; }

  /// `index(i)` for the lane's sums i below `rows`, and `none` for the others.
  template <class Function>
  [[nodiscard]] CORBEL_DEVICE Indices indices(int rows, Function index) const {
    Indices result;
#pragma unroll
    for (int g = 0; g < Groups; ++g) result.of[g] = row(g) < rows ? index(row(g)) : none;
    return result;
  }

  /// Calls `visit(group, place, sum)` once in the warp for each sum of each vector, where `place`
  /// is that vector's entry at the sum's index.
  template <class Visit>
  CORBEL_DEVICE void for_each(const Indices& at, Visit visit) {
#pragma unroll
    for (int i = 0; i < Groups * held; ++i) {
      const int g = i / held;
      if (owns(i % held) && at.of[g] != none)
        visit(g, place(at.of[g], i % held), sums_[g][i % held]);
    }
  }

  /// Makes the sums that `for_each` shows whole. Nothing may be added afterwards until `clear`.
  CORBEL_DEVICE void complete() {
    if constexpr (!Wide) {
#pragma unroll
      for (int g = 0; g < Groups; ++g) sums_[g][0] = sum_over_lanes(sums_[g][0], 4);
    }
  }

  /// Copies whole sums to shared memory, as the vectors of a later product.
  CORBEL_DEVICE void stage_sums(T* stage, bool negated) const {
#pragma unroll
    for (int i = 0; i < Groups * held; ++i) {
      const T sum = sums_[i / held][i % held];
      if (owns(i % held)) stage[staged(i / held, i % held)] = negated ? -sum : sum;
    }
  }

  /// Waits for the given rows of published vectors, and stages their negatives; zeros for `none`.
  CORBEL_DEVICE void stage_negated(T* stage, const T* vectors, const Indices& rows,
                                   bool urgent) const {
    // Of many vectors, half a warp reads a whole row.
    const int v = Wide ? lane_index() % 16 : quarter();
    const auto row_in_group = [](int h) {
      return Wide ? 2 * h + lane_index() / 16 : lane_index() / 4;
    };
    Index sources[Groups][held];
#pragma unroll
    for (int i = 0; i < Groups * held; ++i) {
      const Index own = rows.of[i / held];
      sources[i / held][i % held] = Wide ? from_lane(own, 4 * row_in_group(i % held)) : own;
    }
    const bool reads = v < count();
    T* corner =
        stage + (first_row_ - lane_index() / 4) * stride + (Wide ? column(v / 4, v % 4) : 0);
    receive(
        vectors + v, urgent, [&](int g, int h) { return reads ? sources[g][h] : none; },
        [](int /*h*/) { return 0; },
        [&](int g, int h, T value) {
          if (reads) corner[(8 * g + row_in_group(h)) * stride] = -value;
        });
  }

  /// Adds slots [begin, end) of an inbox to each sum, waiting for them.
  CORBEL_DEVICE void add_inbox(const T* inbox, Indices begin, const Indices& end) {
    const auto advance = [&](int slots) {
      bool more = false;
#pragma unroll
      for (int g = 0; g < Groups; ++g) more |= (begin.of[g] += slots) < end.of[g];
      return __any_sync(all_lanes, more) != 0;
    };
    const auto slot = [&](int g, int h) {
      return begin.of[g] < end.of[g] && (!Wide || owns(h)) ? begin.of[g] : none;
    };
    for (bool more = advance(Wide ? 0 : quarter()); more; more = advance(Wide ? 1 : 4)) {
      receive(
          inbox, false, slot, [](int h) { return Wide ? vector(h) : 0; },
          [&](int g, int h, T value) { sums_[g][h] += value; });
    }
  }

  /// Loads the terms from `first` on, with zeros beyond the matrix.
  template <int Steps>
  [[nodiscard]] CORBEL_DEVICE Entries<Steps> load(const Operand<T>& matrix, int first) const {
    Entries<Steps> entries;
    const auto address = reinterpret_cast<std::uintptr_t>(matrix.data);
    if (Transposed && run > 1 && (address / sizeof(T) | matrix.stride) % run == 0) {
      struct alignas(run * sizeof(T)) Run {
        T at[run];
      };
      // A last run may reach past the matrix, but an aligned one never past the factors.
      for_each_term<Steps, run>(matrix, first, [&](int g, int s, const T* source, bool inside) {
        const Run values = inside ? *reinterpret_cast<const Run*>(source) : Run{};
#pragma unroll
        for (int r = 0; r < run; ++r) entries.at[g][s + r] = values.at[r];
      });
      if (matrix.rows % run == 0) return entries;
      for_each_term<Steps, 1>(matrix, first, [&](int g, int s, const T* /*source*/, bool inside) {
        if (!inside) entries.at[g][s] = T(0);
      });
    } else {
      for_each_term<Steps, 1>(matrix, first, [&](int g, int s, const T* source, bool inside) {
        entries.at[g][s] = inside ? *source : T(0);
      });
    }
    return entries;
  }

  /// Calls `visit(group, step, address, inside the matrix)` on every `Every`-th of the lane's
  /// terms.
  template <int Steps, int Every, class Visit>
  CORBEL_DEVICE void for_each_term(const Operand<T>& matrix, int first, Visit visit) const {
    const int row_step = Transposed ? matrix.stride : 1;
    const int term_step = Transposed ? 1 : matrix.stride;
    const int k = first + term(0, quarter());
    const int terms_left = (Transposed ? matrix.rows : matrix.columns) - k;
    const T* corner = matrix.data + (row(0) * row_step + k * term_step);
#pragma unroll
    for (int g = 0; g < Groups; ++g) {
      const int terms = row(g) < (Transposed ? matrix.columns : matrix.rows) ? terms_left : 0;
#pragma unroll
      for (int s = 0; s < Steps; s += Every) {
        visit(g, s, corner + (8 * g * row_step + term(s, 0) * term_step), term(s, 0) < terms);
      }
    }
  }

  /// Adds the product of loaded terms with the staged vectors' rows from `first` on. They are
  /// summed apart, so that the many small terms of a long sum are not each rounded at its size.
  template <int Steps>
  CORBEL_DEVICE void add_product(const Entries<Steps>& entries, const T* stage, int first) {
    constexpr int chains = Wide || Groups > 1 ? 1 : 2;
#pragma unroll
    for (int g = 0; g < Groups; ++g) {
      T parts[chains][held] = {};
#pragma unroll
      for (int s = 0; s < Steps; ++s) {
        add_terms(conjugate_if(arguments_.conjugate, entries.at[g][s]),
                  stage + (first + term(s, 0)) * stride, parts[s % chains]);
      }
#pragma unroll
      for (int i = 0; i < chains * held; ++i) sums_[g][i % held] += parts[i / held][i % held];
    }
  }

 private:
  static CORBEL_DEVICE int quarter() { return lane_index() % 4; }
  static CORBEL_DEVICE constexpr int term(int step, int lane) {
    return step / run * 4 * run + lane * run + step % run;
  }
  static CORBEL_DEVICE int vector(int h) { return 4 * h + quarter(); }
  /// The column that the tensor cores give vector 4 h + lane.
  static CORBEL_DEVICE int column(int h, int lane = quarter()) {
    return Wide ? h / 2 * 8 + 2 * lane + h % 2 : 0;
  }

  [[nodiscard]] CORBEL_DEVICE int count() const { return Wide ? arguments_.count : 1; }
  [[nodiscard]] CORBEL_DEVICE bool owns(int h) const { return vector(h) < count(); }
  [[nodiscard]] CORBEL_DEVICE Offset place(Offset index, int h) const {
    return Wide ? index * arguments_.count + vector(h) : index;
  }
  [[nodiscard]] CORBEL_DEVICE int staged(int group, int h) const {
    return row(group) * stride + column(h);
  }

  /// Reads vector `which(h)` at row `index(group, h)`, for all groups and h at once, until the warp
  /// has seen all published. Then calls `visit(group, h, value)`, with zero where the index is
  /// `none`. Unless it is `urgent`, one lane watches one missing entry between readings: hundreds
  /// of blocks may want the same rows, and would crowd out the one that the rest are waiting for.
  template <class RowIndex, class Which, class Visit>
  CORBEL_DEVICE void receive(const T* vectors, bool urgent, RowIndex index, Which which,
                             Visit visit) const {
    T seen[Groups * held];
    Patience patience(arguments_.abort);
    for (bool patient = true;;) {
      const auto address = [&](int i) {
        return vectors + (Offset{index(i / held, i % held)} * count() + which(i % held));
      };
      bool missing = false;
#pragma unroll
      for (int i = 0; i < Groups * held; ++i)
        seen[i] = index(i / held, i % held) != none ? peek(address(i)) : T(0);
#pragma unroll
      for (const T value : seen) missing |= is_unpublished(value);
      const unsigned waiting = __ballot_sync(all_lanes, missing);
      if (waiting == 0) break;
      if (lane_index() == warp_size - 1 - __clz(static_cast<int>(waiting))) {
        const T* watched = nullptr;
#pragma unroll
        for (int i = 0; i < Groups * held; ++i)
          watched = is_unpublished(seen[i]) ? address(i) : watched;
        do {
          patient = patience.pause(urgent ? 0 : short_pause);
        } while (patient && !urgent && is_unpublished(peek(watched)));
      }
      if (__any_sync(all_lanes, !patient)) break;
    }
#pragma unroll
    for (int i = 0; i < Groups * held; ++i) visit(i / held, i % held, seen[i]);
  }

  /// One term of the sum from each of its four lanes.
  CORBEL_DEVICE void add_terms(T entry, const T* stage, T (&sums)[held]) const {
    const T* own = stage + term(0, quarter()) * stride;
    if constexpr (!Wide) {
      sums[0] = multiply_add(entry, *own, sums[0]);
    } else if constexpr (has_tensor_cores<T>) {
      mma(entry, own[lane_index() / 4], sums[0], sums[1]);
      if (arguments_.count > 8) mma(entry, own[lane_index() / 4 + 8], sums[2], sums[3]);
    } else {
      T terms[4];
      from_lanes(entry, lane_index() - quarter(), terms);
#pragma unroll
      for (int i = 0; i < 4 * held; ++i) {
        T& sum = sums[i % held];
        sum = multiply_add(terms[i / held], stage[term(0, i / held) * stride + column(i % held)],
                           sum);
      }
    }
  }

  const SweepArguments<T>& arguments_;
  int first_row_;
  T sums_[Groups][held];
};

}  // namespace corbel::cuda
