// Stands in for cuBLAS and cuSOLVER on the emulator, by the host's LAPACK. It refuses a short
// stride or the host's memory, and spoils whatever the real libraries are free to write.
#include <cstring>

#include "dense/cpu/host_queue.hpp"
#include "dense/cuda/vendor.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::cyclic {
namespace {

using Handle = Vendor::Handle;
constexpr int invalid_value = 7;

/// Calls `work` with the host's queue, if the blocks are valid.
template <class Work>
int run(Handle handle, std::initializer_list<Block> blocks, Work work) {
  for (const Block& a : blocks) {
    if (a.stride < std::max(a.rows, 1) || !cuda::is_device_memory(a.data)) return invalid_value;
  }
  work(*static_cast<Queue*>(handle));
  return 0;
}

Triangle triangle(int upper) { return upper == 1 ? Triangle::upper : Triangle::lower; }
Operation operation(int code) { return code == 0 ? as_is : code == 1 ? transposed : adjoint; }

template <class T>
Block block(const void* data, int rows, int columns, int stride, int code = 0) {
  return {const_cast<void*>(data), type_of<T>, code == 0 ? rows : columns,
          code == 0 ? columns : rows, stride};
}

template <class T>
Number number(const void* factor) {
  return *static_cast<const T*>(factor);
}

/// Uses all of the workspace that was asked for.
template <class T>
Block scribbled(void* work, int size) {
  std::memset(work, 0xff, size * sizeof(T));
  return block<T>(work, size, 1, size);
}

template <class T>
void add_routines(Vendor& table) {
  const int slot = static_cast<int>(type_of<T>);
  table.gemm[slot] = [](Handle handle, int a_code, int b_code, int m, int n, int k,
                        const void* alpha, const void* a, int lda, const void* b, int ldb,
                        const void* beta, void* c, int ldc) {
    const Block x = block<T>(a, m, k, lda, a_code);
    const Block y = block<T>(b, k, n, ldb, b_code);
    const Block z = block<T>(c, m, n, ldc);
    return run(handle, {x, y, z}, [&](Queue& q) {
      q.gemm(operation(a_code), operation(b_code), number<T>(alpha), x, y, number<T>(beta), z);
    });
  };
  table.gemm_batch[slot] = [](Handle handle, int a_code, int b_code, int m, int n, int k,
                              const void* alpha, const void* a, int lda, long long a_step,
                              const void* b, int ldb, long long b_step, const void* beta, void* c,
                              int ldc, long long c_step, int count) {
    int status = 0;
    for (int i = 0; i < count && status == 0; ++i) {
      status = vendor().gemm[static_cast<int>(type_of<T>)](
          handle, a_code, b_code, m, n, k, alpha, static_cast<const T*>(a) + i * a_step, lda,
          static_cast<const T*>(b) + i * b_step, ldb, beta, static_cast<T*>(c) + i * c_step, ldc);
    }
    return status;
  };
  table.herk[slot] = [](Handle handle, int upper, int code, int n, int k, const void* alpha,
                        const void* a, int lda, const void* beta, void* c, int ldc) {
    if (code == (is_complex<T> ? 1 : 2) || number<RealOf<T>>(beta) != 1.0) return invalid_value;
    const Block x = block<T>(a, n, k, lda, code);
    const Block z = block<T>(c, n, n, ldc);
    return run(handle, {x, z}, [&](Queue& q) {
      q.herk(triangle(upper), operation(code), number<RealOf<T>>(alpha).real(), x, z);
    });
  };
  table.trsm[slot] = [](Handle handle, int right, int upper, int code, int unit, int m, int n,
                        const void* alpha, const void* a, int lda, void* b, int ldb) {
    if (number<T>(alpha) != 1.0) return invalid_value;
    const Block x = block<T>(a, right == 1 ? n : m, right == 1 ? n : m, lda);
    const Block y = block<T>(b, m, n, ldb);
    return run(handle, {x, y}, [&](Queue& q) {
      q.trsm(right == 1 ? Side::right : Side::left, triangle(upper), operation(code),
             unit == 1 ? Diagonal::unit : Diagonal::stored, x, y);
    });
  };

  table.potrf_size[slot] = table.getrf_size[slot] =
      table.geqrf_size[slot] = [](Handle, int, int n, void*, int, int* size) {
        *size = n;
        return 0;
      };
  table.potrf[slot] = [](Handle handle, int upper, int n, void* a, int lda, void* work, int size,
                         int* info) {
    const Block x = block<T>(a, n, n, lda);
    return run(handle, {x, scribbled<T>(work, size), Block::of(info, 1)}, [&](Queue& q) {
      q.potrf(triangle(upper), x, Block::of(info, 1));
      q.fill(NAN, {x}, upper == 1 ? Diagonals::strictly_lower() : Diagonals::strictly_upper());
    });
  };
  table.getrf[slot] = [](Handle handle, int m, int n, void* a, int lda, void* work, int* pivots,
                         int* info) {
    const Block x = block<T>(a, m, n, lda);
    return run(handle, {x, scribbled<T>(work, n), Block::of(info, 1)},
               [&](Queue& q) { q.getrf(x, Block::of(pivots, n)); });
  };
  table.geqrf[slot] = [](Handle handle, int m, int n, void* a, int lda, void* tau, void* work,
                         int size, int* info) {
    const Block x = block<T>(a, m, n, lda);
    const Block y = block<T>(tau, n, 1, n);
    return run(handle, {x, y, scribbled<T>(work, size), Block::of(info, 1)},
               [&](Queue& q) { q.geqrf(x, y); });
  };
}

Vendor make_table() {
  Vendor table{};
  table.blas.create = [](Handle* handle) {
    *handle = static_cast<Queue*>(new HostQueue);
    return 0;
  };
  table.blas.destroy = [](Handle handle) {
    delete static_cast<Queue*>(handle);
    return 0;
  };
  table.blas.set_stream = [](Handle, CUstream_st*) { return 0; };
  table.solver = table.blas;
#define INSTANTIATE(T) add_routines<T>(table);
  CORBEL_FOR_EACH_SCALAR(INSTANTIATE)
  return table;
}

}  // namespace

const Vendor& vendor() {
  static const Vendor table = make_table();
  return table;
}

}  // namespace corbel::cyclic
