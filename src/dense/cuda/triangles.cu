// The device queue's work on small triangles. No block waits for another.
#include "dense/cuda/device_queue.hpp"
#include "dense/cuda/strided.cuh"
#include "kernels/launch.cuh"
#include "kernels/warp.cuh"

namespace corbel::cyclic {
namespace {

using cuda::OnDevice;
using cuda::thread_index;

constexpr int threads = 256;
/// Right-hand sides in a block. Four such blocks fit in an SM, and hide one another's loads.
constexpr int lines = 64;
/// Unknowns that a thread keeps in registers.
constexpr int chunk = 8;

/// 1 / x, for any x that is not subnormal.
template <class T>
CORBEL_DEVICE T inverse(T x) {
  if constexpr (cuda::has_imaginary_part<T>) {
    const auto scale = 1 / std::fmax(std::fabs(x.re), std::fabs(x.im));
    return cuda::reciprocal(x * scale) * scale;
  } else {
    return 1 / x;
  }
}

/// N X = B in place, for a lower triangular N.
template <class T>
struct Substitution {
  Strided<T> n;
  Strided<T> b;
  int order;
  Index count;  ///< of B's columns
  bool conjugate;
  bool unit;
};

template <class T>
struct SubstitutionMemory {
  static constexpr int order = leaf_order(sizeof(T));
  /// Each chunk of N's rows, column by column, as far as its diagonal, which is inverted.
  T n[order * (order + chunk) / 2];
  T x[order][lines + 1];

  static CORBEL_DEVICE int start_of(int first_row) { return first_row * (first_row + chunk) / 2; }
};

/// Calls `body(i, line)` for this thread's entries of a block's part of B, in the order of memory.
template <class T, class Body>
CORBEL_DEVICE void for_each_unknown(const Substitution<T>& job, Body body) {
  constexpr int order = SubstitutionMemory<T>::order;
  const bool lines_adjoin = job.b.across == 1;
#pragma unroll 8
  for (int entry = thread_index(); entry < order * lines; entry += threads) {
    body(lines_adjoin ? entry / lines : entry % order,
         lines_adjoin ? entry % lines : entry / order);
  }
}

template <class T>
CORBEL_DEVICE void substitute_chunk(SubstitutionMemory<T>& shared, int first, int line) {
  const T* n = shared.n + shared.start_of(first);
  T x[chunk];
#pragma unroll
  for (int r = 0; r < chunk; ++r) x[r] = shared.x[first + r][line];
#pragma unroll 4
  for (int k = 0; k < first; ++k, n += chunk) {
    const T known = -shared.x[k][line];
#pragma unroll
    for (int r = 0; r < chunk; ++r) x[r] = cuda::multiply_add(n[r], known, x[r]);
  }
#pragma unroll
  for (int k = 0; k < chunk; ++k, n += chunk) {
    const T known = shared.x[first + k][line] = x[k] * n[k];
#pragma unroll
    for (int r = k + 1; r < chunk; ++r) x[r] = cuda::multiply_add(n[r], -known, x[r]);
  }
}

/// A block takes `lines` columns of B. All its threads move them, and one solves for each.
template <class T>
__global__ void __launch_bounds__(threads) substitute(const Substitution<T> job) {
  using Memory = SubstitutionMemory<T>;
  Memory& shared = *cuda::shared_memory<Memory>();
  const Index first_line = static_cast<Index>(blockIdx.x) * lines;
  const auto is_entry = [&](int i, int line) {
    return i < job.order && line < job.count - first_line;
  };
  for_each_unknown(job, [&](int i, int line) {
    shared.x[i][line] = is_entry(i, line) ? job.b(i, first_line + line) : T(0);
  });
  const int i = thread_index() % Memory::order;
  T* row = shared.n + Memory::start_of(i - i % chunk) + i % chunk;
#pragma unroll 8
  for (int k = thread_index() / Memory::order; k < i; k += threads / Memory::order) {
    row[k * chunk] = i < job.order ? cuda::conjugate_if(job.conjugate, job.n(i, k)) : T(0);
  }
  if (thread_index() < Memory::order) {
    const bool stored = i < job.order && !job.unit;
    row[i * chunk] = stored ? inverse(cuda::conjugate_if(job.conjugate, job.n(i, i))) : T(1);
  }
  __syncthreads();
  if (thread_index() < lines) {
    for (int first = 0; first < job.order; first += chunk) {
      substitute_chunk(shared, first, thread_index());
    }
  }
  __syncthreads();
  for_each_unknown(job, [&](int unknown, int line) {
    if (is_entry(unknown, line)) job.b(unknown, first_line + line) = shared.x[unknown][line];
  });
}

/// The same entries, with `count` rows in reverse order.
template <class T>
Strided<T> upside_down(Strided<T> a, Index count) {
  return {a.data + (count - 1) * a.down, -a.down, a.across};
}

template <class T>
Strided<T> transposed_view(Strided<T> a) {
  return {a.data, a.across, a.down};
}

template <class T>
struct ShiftedElimination {
  Strided<T> a;
  T* signs;
  int order;
};

/// One block, with the matrix in shared memory. A column is divided and stored in its own step,
/// after which nothing reads it, so a step takes one barrier.
template <class T>
__global__ void __launch_bounds__(threads) eliminate_shifted(const ShiftedElimination<T> job) {
  constexpr int order = leaf_order(sizeof(T));
  constexpr int groups = threads / order;
  T* a = cuda::shared_memory<T>();
  const int i = thread_index() % order;
  const int group = thread_index() / order;
  const bool has_row = i < job.order;
  for (int j = group; has_row && j < job.order; j += groups) a[i + j * order] = job.a(i, j);
  for (int k = 0; k < job.order; ++k) {
    __syncthreads();
    if (!has_row || i < k) continue;
    const T sign(cuda::real_part(a[k + k * order]) < 0 ? 1 : -1);
    const T pivot = a[k + k * order] - sign;
    if (i == k) {
      if (group == 0) job.signs[k] = sign;
      for (int j = k + group; j < job.order; j += groups) {
        job.a(k, j) = j == k ? pivot : a[k + j * order];
      }
      continue;
    }
    const T multiplier = a[i + k * order] * cuda::reciprocal(pivot);
    if (group == 0) job.a(i, k) = multiplier;
#pragma unroll 4
    for (int j = k + 1 + group; j < job.order; j += groups) {
      a[i + j * order] = cuda::multiply_add(-multiplier, a[k + j * order], a[i + j * order]);
    }
  }
}

template <class T>
struct DiagonalTiles {
  Strided<T> squares;
  Strided<T> c;
  Index order;  ///< of a tile
  bool lower;
};

/// A block takes a column. The diagonal is left real, as herk leaves it.
template <class T>
__global__ void add_triangles(const DiagonalTiles<T> job) {
  const auto j = static_cast<Index>(blockIdx.x);
  const Index diagonal = j % job.order;
  const Index end = job.lower ? job.order : diagonal + 1;
  for (Index i = (job.lower ? diagonal : 0) + thread_index(); i < end; i += threads) {
    T& entry = job.c(j - diagonal + i, j);
    const T sum = entry + job.squares(i, j);
    entry = i == diagonal ? T(cuda::real_part(sum)) : sum;
  }
}

}  // namespace

void DeviceQueue::add_to_diagonal_tiles(Triangle triangle, Block squares, Block c) {
  visit(c.type, [&]<class T>(T) {
    const DiagonalTiles<OnDevice<T>> job{strided<T>(squares), strided<T>(c), squares.rows,
                                         triangle == Triangle::lower};
    const cuda::Grid grid{static_cast<unsigned>(squares.columns), threads};
    cuda::check(cuda::launch(add_triangles<OnDevice<T>>, grid, stream(), job), "adding triangles");
  });
}

void DeviceQueue::solve_leaf(Side side, Triangle triangle, Operation operation, Diagonal diagonal,
                             Block a, Block b) {
  // On the right, Nᵀ = op(A), and the lines are B's rows.
  const bool right = side == Side::right;
  const bool transpose = (operation != as_is) != right;
  visit(b.type, [&]<class T>(T) {
    using V = OnDevice<T>;
    Substitution<V> job{
        strided<T>(a, transpose),   strided<T>(b, right), a.rows,
        right ? b.rows : b.columns, operation == adjoint, diagonal == Diagonal::unit};
    if ((triangle == Triangle::lower) == transpose) {
      job.n = transposed_view(upside_down(transposed_view(upside_down(job.n, a.rows)), a.rows));
      job.b = upside_down(job.b, a.rows);
    }
    const cuda::Grid grid{static_cast<unsigned>((job.count - 1) / lines + 1), threads,
                          sizeof(SubstitutionMemory<V>)};
    cuda::check(cuda::launch(substitute<V>, grid, stream(), job), "solving with a triangle");
  });
}

void DeviceQueue::run_getrf_shifted(Block a, Block signs) {
  visit(a.type, [&]<class T>(T) {
    using V = OnDevice<T>;
    constexpr std::size_t order = leaf_order(sizeof(T));
    cuda::check(cuda::launch(eliminate_shifted<V>, {1, threads, order * order * sizeof(V)},
                             stream(), {strided<T>(a), signs.as<V>(), a.rows}),
                "finding reflectors");
  });
}

}  // namespace corbel::cyclic
