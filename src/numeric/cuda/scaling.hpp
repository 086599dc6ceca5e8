// Scaling A by powers of two, and handing the scaled entries to the factorization.
#pragma once

#include "kernels/spmv_layout.hpp"
#include "numeric/cuda/scratch.hpp"

namespace corbel::cuda {

/// A Scaling in device memory. The two are one array if it is symmetric, and null if it is none.
struct Exponents {
  int* rows = nullptr;
  int* columns = nullptr;

  [[nodiscard]] __host__ __device__ bool symmetric() const { return rows == columns; }
};

/// Brings each positive diagonal entry into [1/2, 2). `result` is symmetric.
template <class T>
void scale_diagonal(Context& context, const CsrRows& rows, const T* values, Exponents result);

/// Ruiz's iteration from `start`, symmetric if `result` is. It makes `equilibration_sweeps`, fewer
/// if one changes nothing, and more while some row or column is still far from size 1.
template <class T>
void equilibrate(Context& context, Scratch& scratch, const CsrRows& rows, const T* values,
                 Exponents start, Exponents result);

/// The place of the first value that is NaN or Inf. It must start as `no_place`.
using FirstPlace = unsigned long long;
inline constexpr FirstPlace no_place = ~FirstPlace{0};

/// entries[slots[k]] = the scaled value k, where there is a slot. NaN and Inf become zero, so that
/// they cannot make the factorization delay every pivot before they are reported.
template <class T, class F>
void scatter_scaled(Context& context, const CsrRows& rows, const T* values, Exponents scaling,
                    Offsets slots, F* entries, FirstPlace* non_finite);

}  // namespace corbel::cuda
