// The system's BLAS, run on one thread: the executor shares out the work itself.
#pragma once

#include "numeric/cpu/block.hpp"

namespace corbel::cpu {

/// C -= A Bᵀ if `transposed`, or else C -= A B.
template <class T>
void blas_subtract_product(ProductSize size, Block<T> a, Block<T> b, bool transposed, Block<T> c);

/// While one lives, BLAS calls from this thread and from the teams that it starts use no further
/// threads. The settings are restored afterwards.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

 private:
  int openmp_threads_;
};

}  // namespace corbel::cpu
