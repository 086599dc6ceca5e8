// One sweep over the factors in a store.
#pragma once

#include "numeric/cuda/factor/store.hpp"
#include "numeric/cuda/solve/sweeps.hpp"

namespace corbel::cuda {

/// Which side a sweep reads, and how. C = X₀ S X₁ᵀ, so a transposed solve only exchanges the sides.
struct SweptSide {
  SweptSide(Method method, Direction direction, Operation operation) {
    const bool second = (direction == Direction::backward) == (operation == Operation::none);
    const bool is_hermitian = method == Method::cholesky || method == Method::ldlh;
    index = method == Method::lu && second ? 1 : 0;
    has_signs = method == Method::ldlt || method == Method::ldlh;
    conjugate = (is_hermitian && second) != (operation == Operation::conjugate_transpose);
  }

  /// All but the schedule, its maps and the workspace.
  template <class D>
  SweepArguments<D> arguments(const FactorOutput<D>& output, D* x, int count) const {
    return {.factors = output.factors + index * output.side_size,
            .signs = has_signs ? output.signs : nullptr,
            .conjugate = conjugate,
            .count = count,
            .x = x,
            .abort = &output.tally->abort};
  }

  int index;
  bool has_signs;
  bool conjugate;
};

template <class D>
void sweep_stored(Sweeps& sweeps, FactorStore<D>& store, Method method, Direction direction, D* x,
                  int count, Operation operation) {
  const SweptSide side(method, direction, operation);
  sweeps.run<D>(direction, side.index, side.arguments(store.output(), x, count), store.workspace);
}

}  // namespace corbel::cuda
