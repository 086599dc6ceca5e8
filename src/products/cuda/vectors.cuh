// A VectorTask as kernels see it.
#pragma once

#include "products/cuda/device.cuh"

namespace corbel::products::gpu {

template <class V>
struct Vectors {
  StridedView<const V> x;
  StridedView<V> y;
  V alpha;
  V beta;
  bool reads_y;
  Entries entries;

  [[nodiscard]] CORBEL_DEVICE V entry(V value) const {
    if constexpr (has_imaginary_part<V>) {
      return conjugate_if(entries == Entries::conjugated, value);
    } else {
      return entries == Entries::absolute ? std::fabs(value) : value;
    }
  }

  CORBEL_DEVICE void write(Offset i, Offset j, V sum) const {
    V& result = y.data[i * y.row_stride + j * y.column_stride];
    result = multiply_add(alpha, sum, reads_y ? beta * result : V(0));
  }
};

/// `count` of the task's columns, from `first` on.
template <class T>
Vectors<OnDevice<T>> vectors_of(const VectorTask& task, Offset first, Offset count) {
  using V = OnDevice<T>;
  Vectors<V> vectors{typed<const V>(task.x),
                     typed<V>(task.y),
                     same_bits<V>(narrowed<T>(task.alpha)),
                     same_bits<V>(narrowed<T>(task.beta)),
                     task.beta != 0.0,
                     task.entries};
  if (task.x.rows > 0) vectors.x.data += first * task.x.column_stride;
  vectors.y.data += first * task.y.column_stride;
  vectors.x.columns = vectors.y.columns = count;
  return vectors;
}

}  // namespace corbel::products::gpu
