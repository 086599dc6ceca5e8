// A⁻¹ as one plan's factors have it: the factors, in either precision, with the maps that lead from
// A and from the caller's vectors to them.
#pragma once

#include <algorithm>
#include <memory>

#include "core/parallel.hpp"
#include "numeric/cuda/factors.hpp"
#include "numeric/cuda/matrix.hpp"
#include "numeric/cuda/permute.hpp"
#include "numeric/cuda/record.hpp"
#include "numeric/cuda/scaling.hpp"

namespace corbel::cuda {

template <class T>
class Inverse {
 public:
  virtual ~Inverse() = default;

  /// Factors A as scaled, and waits for the stream once.
  virtual FactorOutcome factor(const DeviceMatrix<T>& a, Exponents scaling,
                               const FactorRequest& request) = 0;
  /// The same with local pivoting, and no wait.
  virtual DeviceOutcome enqueue_factor(const DeviceMatrix<T>& a, Exponents scaling,
                                       const FactorRequest& request) = 0;
  [[nodiscard]] virtual Determinant determinant() const = 0;
  /// As Executor::factors.
  [[nodiscard]] virtual Factors<T>* factors() = 0;
  /// As Executor::apply_inverse; `scaling` is that of op(A).
  virtual void apply(Operation operation, Exponents scaling, DenseView<const T> b, DenseView<T> x,
                     bool add) = 0;
};

/// With factors of scalar F.
template <class T, class F>
class InverseIn final : public Inverse<T> {
 public:
  InverseIn(Context& context, Scratch& scratch, const std::shared_ptr<const Structure>& structure)
      : context_(context),
        scratch_(scratch),
        entry_count_(static_cast<Offset>(structure->entries.size())),
        border_(structure->border),
        slots_(context),
        positions_(context),
        non_finite_(context),
        factors_(make_factors<F>(context, structure)) {
    slots_.assign(structure->slots);
    upload_positions(*structure);
    non_finite_.reserve(1);
    scratch.borrow<F>(entry_count_);  // now, so that smaller needs do not make it grow by steps
  }

  FactorOutcome factor(const DeviceMatrix<T>& a, Exponents scaling,
                       const FactorRequest& request) override {
    const F* entries = scale(a, scaling);
    const FirstPlace* place = context_.download_later(non_finite_.data());
    FactorOutcome outcome{factors_->factor(entries, request)};
    non_finite_is_clear_ = *place == no_place;
    if (!non_finite_is_clear_) outcome.non_finite = static_cast<Offset>(*place);
    return outcome;
  }

  DeviceOutcome enqueue_factor(const DeviceMatrix<T>& a, Exponents scaling,
                               const FactorRequest& request) override {
    non_finite_is_clear_ = false;  // a graph cannot count on what came before it
    return {factors_->enqueue(scale(a, scaling), request), non_finite_.data(),
            summarize<RealOf<F>>};
  }

  [[nodiscard]] Determinant determinant() const override { return factors_->determinant(); }

  Factors<T>* factors() override {
    if constexpr (std::is_same_v<T, F>) return factors_.get();
    return nullptr;
  }

  void apply(Operation operation, Exponents scaling, DenseView<const T> b, DenseView<T> x,
             bool add) override {
    constexpr bool narrows = !std::is_same_v<T, F>;
    const Offset width = std::min<Offset>(b.columns, sweep_width);
    const auto [work, norms] = scratch_.borrow<F, VectorNorms>(b.rows * width, narrows ? width : 0);
    RowMap in{positions_.data(), scaling.rows, norms};
    RowMap out{positions_.data() + column_positions_, scaling.columns, norms};
    if (operation != Operation::none) std::swap(in.positions, out.positions);

    for (Offset first = 0; first < b.columns; first += width) {
      const auto count = static_cast<int>(std::min(width, b.columns - first));
      const DenseView<const T> some_b{b.data + first * b.stride, b.rows, count, b.stride};
      if (narrows) {
        context_.fill(norms, 0, count * sizeof(VectorNorms));
        find_norms(context_, some_b, scaling.rows, 1, norms);
      }
      permute_in(context_, in, some_b, work);
      factors_->forward(work, count, operation);
      context_.fill(work + (b.rows - border_) * count, 0, border_ * count * sizeof(F));
      factors_->backward(work, count, operation);
      permute_out<T>(context_, out, work, {x.data + first * x.stride, x.rows, count, x.stride},
                     add);
    }
  }

 private:
  /// Rows for one host thread at a time: enough to outweigh waking it.
  static constexpr Offset grain = Offset{1} << 16;

  const F* scale(const DeviceMatrix<T>& a, Exponents scaling) {
    F* entries = scratch_.borrow<F>(entry_count_);
    if (!std::exchange(non_finite_is_clear_, false)) {
      context_.fill(non_finite_.data(), 0xff, sizeof(FirstPlace));
    }
    scatter_scaled(context_, a.rows(), a.values(), scaling, slots_.view(), entries,
                   non_finite_.data());
    return entries;
  }

  void upload_positions(const Structure& structure) {
    column_positions_ = structure.symmetric ? 0 : structure.n;
    Array<Index> positions(column_positions_ + structure.n);
    parallel_for(context_.threads(), structure.n, grain, [&](Index position) {
      positions[structure.row_order[position]] = position;
      positions[column_positions_ + structure.column_order[position]] = position;
    });
    positions_.assign(positions);
  }

  Context& context_;
  Scratch& scratch_;
  Offset entry_count_;
  Offset border_;
  DeviceOffsets slots_;
  /// Of the rows, and from `column_positions_` on, of the columns.
  Buffer<Index> positions_;
  Offset column_positions_ = 0;
  Buffer<FirstPlace> non_finite_;
  bool non_finite_is_clear_ = false;
  std::unique_ptr<EnqueuedFactors<F>> factors_;
};

}  // namespace corbel::cuda
