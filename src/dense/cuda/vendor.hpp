// The entry points of cuBLAS and cuSOLVER that serve local blocks. Scalars are passed as void and
// enumerations as int, so that the four types of a routine share one signature.
#pragma once

#include <array>

#include <corbel/choices.hpp>

namespace corbel::cyclic {

struct Vendor {
  using Handle = void*;
  /// By Type. Each returns 0 or the library's status.
  template <class Routine>
  using Four = std::array<Routine*, 4>;

  struct Handles {
    int (*create)(Handle*);
    int (*destroy)(Handle);
    int (*set_stream)(Handle, CUstream_st*);
  };

  Handles blas;
  Four<int(Handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha,
           const void* a, int lda, const void* b, int ldb, const void* beta, void* c, int ldc)>
      gemm;
  Four<int(Handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha,
           const void* a, int lda, long long a_step, const void* b, int ldb, long long b_step,
           const void* beta, void* c, int ldc, long long c_step, int count)>
      gemm_batch;
  Four<int(Handle, int upper, int operation, int n, int k, const void* alpha, const void* a,
           int lda, const void* beta, void* c, int ldc)>
      herk;
  Four<int(Handle, int right, int upper, int operation, int unit, int m, int n, const void* alpha,
           const void* a, int lda, void* b, int ldb)>
      trsm;

  Handles solver;
  /// Elements of workspace.
  using WorkSize = int(Handle, int m_or_upper, int n, void* a, int lda, int* size);
  Four<WorkSize> potrf_size, getrf_size, geqrf_size;
  Four<int(Handle, int upper, int n, void* a, int lda, void* work, int size, int* info)> potrf;
  Four<int(Handle, int m, int n, void* a, int lda, void* work, int* pivots, int* info)> getrf;
  Four<int(Handle, int m, int n, void* a, int lda, void* tau, void* work, int size, int* info)>
      geqrf;
};

/// Loads the libraries at the first call. Throws DeviceError if one is missing. The tests' emulator
/// replaces vendor.cpp.
const Vendor& vendor();

}  // namespace corbel::cyclic
