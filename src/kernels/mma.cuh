// The FP64 tensor-core instructions. In their fragments lane 4 g + t holds A(g, t), B(t, g), and
// C(g, 2 t) and C(g, 2 t + 1); the larger shape adds the same at rows g + 8 and depths t + 4.
#pragma once

#include "kernels/scalar.cuh"

namespace corbel::cuda {

#if __CUDA_ARCH__ >= 800

template <class T>
inline constexpr bool has_tensor_cores = std::is_same_v<Real<T>, double>;

CORBEL_DEVICE void mma_8x8x4(double a, double b, double& c0, double& c1) {
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
      : "+d"(c0), "+d"(c1)
      : "d"(a), "d"(b));
}

/// Hopper runs this shape twice as fast as the smaller one.
CORBEL_DEVICE void mma_16x8x8(double a0, double a1, double a2, double a3, double b0, double b1,
                              double& c0, double& c1, double& c2, double& c3) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
      : "d"(a0), "d"(a1), "d"(a2), "d"(a3), "d"(b0), "d"(b1));
#else
  mma_8x8x4(a0, b0, c0, c1);
  mma_8x8x4(a1, b0, c2, c3);
  mma_8x8x4(a2, b1, c0, c1);
  mma_8x8x4(a3, b1, c2, c3);
#endif
}

/// C += A B, for 8 x 4 by 4 x 8.
template <class T>
CORBEL_DEVICE void mma(T a, T b, T& c0, T& c1) {
  if constexpr (has_imaginary_part<T>) {
    mma_8x8x4(a.re, b.re, c0.re, c1.re);
    mma_8x8x4(a.re, b.im, c0.im, c1.im);
    mma_8x8x4(-a.im, b.im, c0.re, c1.re);
    mma_8x8x4(a.im, b.re, c0.im, c1.im);
  } else {
    mma_8x8x4(a, b, c0, c1);
  }
}

/// C += A B, for 16 x 8 by 8 x 8.
template <class T>
CORBEL_DEVICE void mma(const T (&a)[4], const T (&b)[2], T (&c)[4]) {
  if constexpr (has_imaginary_part<T>) {
    mma_16x8x8(a[0].re, a[1].re, a[2].re, a[3].re, b[0].re, b[1].re,  //
               c[0].re, c[1].re, c[2].re, c[3].re);
    mma_16x8x8(a[0].re, a[1].re, a[2].re, a[3].re, b[0].im, b[1].im,  //
               c[0].im, c[1].im, c[2].im, c[3].im);
    mma_16x8x8(a[0].im, a[1].im, a[2].im, a[3].im, -b[0].im, -b[1].im,  //
               c[0].re, c[1].re, c[2].re, c[3].re);
    mma_16x8x8(a[0].im, a[1].im, a[2].im, a[3].im, b[0].re, b[1].re,  //
               c[0].im, c[1].im, c[2].im, c[3].im);
  } else {
    mma_16x8x8(a[0], a[1], a[2], a[3], b[0], b[1], c[0], c[1], c[2], c[3]);
  }
}

#else

template <class T>
inline constexpr bool has_tensor_cores = false;

template <class... Fragments>
void mma(Fragments&&...) = delete;

#endif

}  // namespace corbel::cuda
