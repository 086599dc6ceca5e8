// The routines of BLAS and LAPACK that the CPU's back end calls, by their real type.
#pragma once

#include <cstddef>

namespace corbel::products::host {

template <class T>
using GemmRoutine = void(const char*, const char*, const int*, const int*, const int*, const T*,
                         const T*, const int*, const T*, const int*, const T*, T*, const int*,
                         std::size_t, std::size_t);
template <class T>
using TrsmRoutine = void(const char*, const char*, const char*, const char*, const int*, const int*,
                         const T*, const T*, const int*, T*, const int*, std::size_t, std::size_t,
                         std::size_t, std::size_t);
template <class T>
using TrsvRoutine = void(const char*, const char*, const char*, const int*, const T*, const int*,
                         T*, const int*, std::size_t, std::size_t, std::size_t);
template <class T>
using GetrfRoutine = void(const int*, const int*, T*, const int*, int*, int*);

extern "C" {
GemmRoutine<float> sgemm_;
GemmRoutine<double> dgemm_;
TrsmRoutine<float> strsm_;
TrsmRoutine<double> dtrsm_;
TrsvRoutine<float> strsv_;
TrsvRoutine<double> dtrsv_;
GetrfRoutine<float> sgetrf_;
GetrfRoutine<double> dgetrf_;
}

template <class T>
struct Lapack {
  static constexpr auto gemm = sgemm_;
  static constexpr auto trsm = strsm_;
  static constexpr auto trsv = strsv_;
  static constexpr auto getrf = sgetrf_;
};

template <>
struct Lapack<double> {
  static constexpr auto gemm = dgemm_;
  static constexpr auto trsm = dtrsm_;
  static constexpr auto trsv = dtrsv_;
  static constexpr auto getrf = dgetrf_;
};

}  // namespace corbel::products::host
