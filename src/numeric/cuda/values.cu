#include "numeric/cuda/values.hpp"

#include "numeric/cuda/elementwise.cuh"

namespace corbel::cuda {
namespace {

template <class V>
struct GatherArguments {
  Offsets starts;
  Offsets sources;
  const V* given;
  bool hermitian;
  V* values;
  Offset count;
};

/// A thread sums one value's sources, in order.
template <class V>
__global__ void gather(const GatherArguments<V> a) {
  const Offset k = global_thread();
  if (k >= a.count) return;
  const auto term = [&](Offset place) {
    const Offset source = a.sources[place];
    return conjugate_if(a.hermitian && (source & 1) != 0, a.given[source >> 1]);
  };
  if (a.starts.empty()) {
    a.values[k] = term(k);
    return;
  }
  V sum(0);
  const Offset end = a.starts[k + 1];
  for (Offset place = a.starts[k]; place < end; ++place) sum += term(place);
  a.values[k] = sum;
}

template <class V>
struct ShiftArguments {
  CsrRows rows;
  const double* shift;
  V* values;
};

/// A thread shifts one row's diagonal entry.
template <class V>
__global__ void add_shift(const ShiftArguments<V> a) {
  const Offset row = global_thread();
  if (row >= a.rows.n) return;
  const Offset k = find_diagonal(a.rows, static_cast<Index>(row));
  if (k != none) a.values[k] += V(static_cast<Real<V>>(a.shift[row]));
}

}  // namespace

template <class T>
void gather_values(Context& context, const DeviceValueMap& map, const T* given, bool hermitian,
                   std::span<T> values) {
  const auto count = static_cast<Offset>(values.size());
  launch_elementwise(
      context, gather<OnDevice<T>>, count,
      {map.starts(), map.sources(), on_device(given), hermitian, on_device(values.data()), count},
      "gathering the matrix's values");
}

template <class T>
void shift_diagonal(Context& context, const CsrRows& rows, const double* shift, T* values) {
  launch_elementwise(context, add_shift<OnDevice<T>>, rows.n, {rows, shift, on_device(values)},
                     "shifting the diagonal");
}

#define CORBEL_INSTANTIATE(T)                                                                 \
  template void gather_values(Context&, const DeviceValueMap&, const T*, bool, std::span<T>); \
  template void shift_diagonal(Context&, const CsrRows&, const double*, T*);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
