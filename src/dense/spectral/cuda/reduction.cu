// The steps of a reduction on a GPU: five launches for each reflector.
#include <algorithm>

#include "dense/spectral/cuda/products.cuh"
#include "dense/spectral/kernels.hpp"

namespace corbel::cyclic::spectral {
namespace {

using Wide = cuda::Complex<double>;

constexpr int most_vector_threads = 1024;

template <class V>
CORBEL_DEVICE Wide widen(V x) {
  return Wide(x);
}

template <class V>
CORBEL_DEVICE V narrow(Wide x) {
  if constexpr (cuda::has_imaginary_part<V>) {
    return V(x);
  } else {
    return static_cast<V>(x.re);
  }
}

/// The real part of xᴴ y from entry `first` on, in every thread of the block.
template <class V>
CORBEL_DEVICE double real_dot(const Block& x, const Block& y, Index first) {
  double sum = 0;
#pragma unroll 8
  for (Index i = first + cuda::thread_index(); i < x.rows; i += cuda::thread_count()) {
    const Wide a = widen(at<V>(x, i));
    const Wide b = widen(at<V>(y, i));
    sum += a.re * b.re;
    if constexpr (cuda::has_imaginary_part<V>) sum += a.im * b.im;
  }
  return sum_over_block(sum);
}

// Every block of the next two kernels takes the whole dot product, to the same bits, which saves a
// launch. Then each of its threads writes one entry.

CORBEL_DEVICE Index own_entry() {
  return static_cast<Index>(blockIdx.x) * cuda::thread_count() + cuda::thread_index();
}

template <class V>
__global__ void __launch_bounds__(most_vector_threads) reflect(const Reflect job) {
  const Wide head = widen(at<V>(job.x, 0));
  const Reflector h = make_reflector(head.re, head.im, real_dot<V>(job.x, job.x, 1));
  const Index i = own_entry();
  if (i >= job.x.rows) return;
  V v(1);
  if (i == 0) {
    at<V>(job.tau, 0) = narrow<V>({h.tau_real, h.tau_imaginary});
    at<V>(job.beta, 0) = narrow<V>(h.beta);
    if (job.diagonal.rows > 0) at<V>(job.diagonal, 0) = at<V>(job.x, -1);
  } else {
    v = narrow<V>(widen(at<V>(job.x, i)) * Wide(h.scale_real, h.scale_imaginary));
  }
  at<V>(job.v, i) = v;
  if (job.twin.rows > 0) at<V>(job.twin, i) = v;
  const Matrix& stored = job.stored;
  if (stored.local.columns > 0 && stored.rows.owns(i))
    at<V>(stored.local, stored.rows.local(i)) = v;
}

template <class V>
__global__ void __launch_bounds__(most_vector_threads) complete(const Complete job) {
  const bool both_sides = job.twin.rows > 0;
  const double dot = both_sides ? real_dot<V>(job.v, job.y, 0) : 0;
  const Index i = own_entry();
  if (i >= job.y.rows) return;
  const Wide tau = widen(at<V>(job.tau, 0));
  Wide w = tau * widen(at<V>(job.y, i));
  if (both_sides) {
    w -= widen(at<V>(job.v, i)) * ((tau.re * tau.re + tau.im * tau.im) * dot / 2);
    at<V>(job.twin, i) = narrow<V>(w);
  }
  at<V>(job.w, i) = narrow<V>(w);
}

cuda::Grid thread_for_each_entry(Index count) {
  const unsigned threads =
      std::min<unsigned>(groups_of(cuda::warp_size, count) * cuda::warp_size, most_vector_threads);
  return {groups_of(static_cast<int>(threads), count), threads, cuda::warp_size * sizeof(double)};
}

template <class V>
struct Launcher {
  cudaStream_t stream;

  static cuda::Grid lane_for_each_entry(Index count) {
    return {groups_of(cuda::warp_size, count), product_threads, product_threads * sizeof(V)};
  }

  void operator()(const TakeColumn& job) const {
    enqueue(take_column<V>, lane_for_each_entry(job.x.rows), stream, job);
  }
  void operator()(const Multiply& job) const {
    const Block& a = job.term.a.local;
    const Index blocks = job.term.inner.columns + tiles_down(a.rows) * tiles_across(a.columns);
    enqueue(multiply_parts<V>,
            {static_cast<unsigned>(blocks), product_threads, sizeof(TileMemory<V>)}, stream, job);
    enqueue(sum_parts<V>, lane_for_each_entry(job.y.rows), stream, job);
  }
  void operator()(const Reflect& job) const {
    enqueue(reflect<V>, thread_for_each_entry(job.x.rows), stream, job);
  }
  void operator()(const Complete& job) const {
    enqueue(complete<V>, thread_for_each_entry(job.y.rows), stream, job);
  }
};

}  // namespace

void run_on_gpu(CUstream_st* stream, Type type, const ReductionJob& job) {
  visit(type, [&]<class T>(T) { std::visit(Launcher<cuda::OnDevice<T>>{stream}, job); });
}

}  // namespace corbel::cyclic::spectral
