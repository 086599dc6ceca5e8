// Blocks as kernels address them.
#pragma once

#include "dense/matrix.hpp"
#include "kernels/scalar.cuh"

namespace corbel::cyclic {

/// Entries at any two strides, or none.
template <class T>
struct Strided {
  T* data = nullptr;
  Offset down = 0;
  Offset across = 0;

  CORBEL_DEVICE T& operator()(Index i, Index j) const { return data[i * down + j * across]; }
};

template <class T>
Strided<cuda::OnDevice<T>> strided(Block a, bool transpose = false) {
  return {a.as<cuda::OnDevice<T>>(), transpose ? a.stride : 1, transpose ? 1 : a.stride};
}

}  // namespace corbel::cyclic
