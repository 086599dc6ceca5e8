// One sweep over the factors in a store.
#pragma once

#include "numeric/cuda/factor/store.hpp"
#include "numeric/cuda/solve/sweeps.hpp"

namespace corbel::cuda {

/// C = X₀ S X₁ᵀ, so a transposed solve only exchanges the sides.
template <class D>
void sweep_stored(Sweeps& sweeps, FactorStore<D>& store, Method method, Direction direction, D* x,
                  int count, Operation operation) {
  const bool second = (direction == Direction::backward) == (operation == Operation::none);
  const int side = method == Method::lu && second ? 1 : 0;
  const FactorOutput<D> output = store.output();
  const bool has_signs = method == Method::ldlt || method == Method::ldlh;
  const bool is_hermitian = method == Method::cholesky || method == Method::ldlh;
  sweeps.run<D>(
      direction, side,
      {.factors = output.factors + side * output.side_size,
       .signs = has_signs ? output.signs : nullptr,
       .conjugate = (is_hermitian && second) != (operation == Operation::conjugate_transpose),
       .count = count,
       .x = x,
       .abort = &output.tally->abort},
      store.workspace);
}

}  // namespace corbel::cuda
