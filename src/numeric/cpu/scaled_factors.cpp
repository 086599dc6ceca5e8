#include "numeric/cpu/scaled_factors.hpp"

#include <array>

#include "core/parallel.hpp"
#include "core/system_pages.hpp"
#include "numeric/cpu/block.hpp"
#include "numeric/cpu/factors.hpp"
#include "numeric/cpu/matrix.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/tasks.hpp"

namespace corbel::cpu {
namespace {

/// Right-hand sides in one sweep: enough to reach the speed of matrix products.
constexpr int sweep_width = 24;

/// Zero vectors fill up the last vector register, which is quicker than several partial ones.
template <class F>
int padded_width(int count) {
  constexpr int lanes = 64 / sizeof(F);
  if (count > lanes) return pieces(count, lanes) * lanes;
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(count)));
}

/// The factors are in type F.
template <class T, class F>
class ScaledFactorsIn final : public ScaledFactors<T> {
 public:
  ScaledFactorsIn(std::shared_ptr<const Structure> structure, int threads,
                  std::shared_ptr<MemoryBudget> budget, FactorDevice<T>* device)
      : budget_(std::move(budget)),
        structure_(std::move(structure)),
        threads_(threads),
        device_(device) {
    factors_ = make();
    invert(structure_->row_order, row_positions_);
    invert(structure_->column_order, column_positions_);
  }

  FactorSummary factor(const Pattern& pattern, std::span<const T> values, const Scaling& scaling,
                       const FactorRequest& request) override {
    if (const Offset count = std::ssize(structure_->entries); entries_.capacity() < count) {
      system::fault_in(entries_.reserve(*budget_, count), count * sizeof(F), threads_);
    }
    F* entries = entries_.data();
    parallel_for(threads_, pattern.n, row_grain, [&](Index i) {
      for (Offset k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
        const Offset slot = structure_->slots[k];
        if (slot == none) continue;
        const int exponent = scaling.rows[i] + scaling.columns[pattern.columns[k]];
        entries[slot] = static_cast<F>(scaled(Wide(values[k]), exponent));
      }
    });
    return factors_->factor(entries, request);
  }

  void apply_inverse(Operation operation, const Scaling& scaling, DenseView<const T> b,
                     DenseView<T> x, bool add) override {
    Side equations{row_positions_.data(), scaling.rows.data()};
    Side unknowns{column_positions_.data(), scaling.columns.data()};
    if (operation != Operation::none) std::swap(equations, unknowns);
    if (structure_->n == 0) return;
    const int most =
        device_ == nullptr ? sweep_width : std::min(sweep_width, device_->sweep_width());
    for (Offset first = 0; first < b.columns; first += most) {
      const int count = static_cast<int>(std::min<Offset>(most, b.columns - first));
      const int width = device_ == nullptr ? padded_width<F>(count) : count;
      const Block<F> vectors{vectors_.reserve(*budget_, Offset{structure_->n} * width), width};
      const Shifts shifts =
          gather(equations, {b.data + first * b.stride, b.rows, count, b.stride}, vectors);
      factors_->forward(vectors.data, width, operation);
      std::fill(vectors.column(structure_->n - structure_->border), vectors.column(structure_->n),
                F(0));
      factors_->backward(vectors.data, width, operation);
      scatter(unknowns, vectors, shifts, {x.data + first * x.stride, x.rows, count, x.stride}, add);
    }
  }

  [[nodiscard]] Determinant determinant() const override { return factors_->determinant(); }

  Factors<T>* factors() override {
    if constexpr (std::is_same_v<T, F>) return factors_.get();
    return nullptr;
  }

 private:
  using Wide = DoubleOf<T>;
  using Shifts = std::array<int, sweep_width>;

  struct Side {
    const Index* positions;
    const int* exponents;
  };

  [[nodiscard]] std::unique_ptr<Factors<F>> make() const {
    if (device_ == nullptr) return make_factors<F>(structure_, threads_, budget_);
    if constexpr (std::is_same_v<T, F>) {
      return device_->make_factors(structure_);
    } else {
      return device_->make_single_factors(structure_);
    }
  }

  int normalizing_shift(const T* b, const int* exponents) const {
    int top = no_exponent;
    parallel_chunks(threads_, structure_->n, 8 * row_grain, [&](Offset begin, Offset end, int) {
      int most = no_exponent;
      for (Offset i = begin; i < end; ++i) most = std::max(most, exponent_of(b[i]) + exponents[i]);
      raise_to(top, most);
    });
    return shift_into_range<F>(top);
  }

  /// Walks b in order, so that only the interleaved vectors are reached at random.
  Shifts gather(Side side, DenseView<const T> b, Block<F> vectors) const {
    Shifts shifts{};
    for (int v = 0; v < b.columns; ++v) {
      shifts[v] = normalizing_shift(b.data + v * b.stride, side.exponents);
    }
    parallel_for(threads_, structure_->n, row_grain, [&](Index i) {
      F* row = vectors.column(side.positions[i]);
      for (int v = 0; v < b.columns; ++v) {
        const Wide value = b.data[i + v * b.stride];
        row[v] = static_cast<F>(scaled(value, side.exponents[i] + shifts[v]));
      }
      for (Offset v = b.columns; v < vectors.stride; ++v) row[v] = 0;
    });
    return shifts;
  }

  void scatter(Side side, Block<F> vectors, const Shifts& shifts, DenseView<T> x, bool add) const {
    parallel_for(threads_, structure_->n, row_grain, [&](Index i) {
      const F* row = vectors.column(side.positions[i]);
      for (int v = 0; v < x.columns; ++v) {
        const Wide value = scaled(Wide(row[v]), side.exponents[i] - shifts[v]);
        T& target = x.data[i + v * x.stride];
        target = static_cast<T>(add ? Wide(target) + value : value);
      }
    });
  }

  void invert(const Array<Index>& order, Buffer<Index>& positions) {
    positions.reserve(*budget_, structure_->n);
    parallel_for(threads_, structure_->n, 8 * row_grain, [&](Index k) { positions[order[k]] = k; });
  }

  std::shared_ptr<MemoryBudget> budget_;
  std::shared_ptr<const Structure> structure_;
  int threads_;
  FactorDevice<T>* device_;
  std::unique_ptr<Factors<F>> factors_;
  Buffer<Index> row_positions_;
  Buffer<Index> column_positions_;
  Buffer<F> entries_;
  Buffer<F> vectors_;
};

}  // namespace

template <class T>
std::unique_ptr<ScaledFactors<T>> make_scaled_factors(std::shared_ptr<const Structure> structure,
                                                      Precision precision, int threads,
                                                      std::shared_ptr<MemoryBudget> budget,
                                                      FactorDevice<T>* device) {
  if (precision == Precision::mixed) {
    return std::make_unique<ScaledFactorsIn<T, SingleOf<T>>>(std::move(structure), threads,
                                                             std::move(budget), device);
  }
  return std::make_unique<ScaledFactorsIn<T, T>>(std::move(structure), threads, std::move(budget),
                                                 device);
}

#define INSTANTIATE(T)                                                                 \
  template std::unique_ptr<ScaledFactors<T>> make_scaled_factors(                      \
      std::shared_ptr<const Structure>, Precision, int, std::shared_ptr<MemoryBudget>, \
      FactorDevice<T>*);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
