#include "numeric/cuda/moves.hpp"

#include "kernels/sync.cuh"
#include "numeric/cuda/elementwise.cuh"
#include "symbolic/schedule/panel.hpp"

namespace corbel::cuda {
namespace {

template <class V>
struct MoveArguments {
  Offset rows;
  Offset columns;
  const Index* targets;
  const Index* sources;
  const Index* partners;
  const Wide<V>* own;
  const Wide<V>* other;
  bool subtracts;
  Strided<const V> from;
  Strided<V> to;
};

CORBEL_DEVICE Offset look_up(const Index* table, Offset k) {
  return table != nullptr ? table[k] : k;
}

/// A thread moves one entry. Neighbors go along whichever way the target is contiguous.
template <class V>
__global__ void move_entries(const MoveArguments<V> a) {
  const Offset entry = global_thread();
  if (entry >= a.rows * a.columns) return;
  const bool walks_down = a.to.row_step == 1;
  const Offset run = walks_down ? a.rows : a.columns;
  const Offset k = walks_down ? entry % run : entry / run;
  const Offset j = walks_down ? entry / run : entry % run;
  const auto term = [&](Offset row) {
    return Wide<V>(a.from.data[look_up(a.sources, row) * a.from.row_step + j * a.from.column_step]);
  };
  Wide<V> value = a.from.data != nullptr ? term(k) : Wide<V>(0);
  if (a.own != nullptr) value = a.own[k] * value;
  const Offset partner = look_up(a.partners, k);
  if (partner != k) value = multiply_add(a.other[k], term(partner), value);
  V& target = a.to.data[look_up(a.targets, k) * a.to.row_step + j * a.to.column_step];
  const V result(a.subtracts ? Wide<V>(target) - value : value);
  // A backward sweep would wait for a border entry that looked unpublished, as a caller's NaN may.
  target = is_unpublished(result) ? V(NAN) : result;
}

template <class V>
struct UnpackArguments {
  const V* lower;
  const V* upper;  ///< transposed
  Index q;
  Index first;
  Index count;
  bool hermitian;
  V* block;
};

/// A thread writes one entry.
template <class V>
__global__ void unpack(const UnpackArguments<V> a) {
  const Offset entry = global_thread();
  if (entry >= Offset{a.q} * a.count) return;
  const auto i = static_cast<Index>(entry % a.q);
  const auto j = a.first + static_cast<Index>(entry / a.q);
  const V value = i >= j
                      ? a.lower[schedule::triangle_column(a.q, j) + i]
                      : conjugate_if(a.hermitian, a.upper[schedule::triangle_column(a.q, i) + j]);
  a.block[entry] = a.hermitian && i == j ? V(real_part(value)) : value;
}

template <class V>
struct PackArguments {
  const Square* squares;
  const V* from;
  V* packed;
};

/// Most pivot blocks are small.
constexpr unsigned pack_threads = 64;

/// A block copies one square.
template <class V>
__global__ void pack(const PackArguments<V> a) {
  const Square square = a.squares[blockIdx.x];
  for (auto e = static_cast<Index>(threadIdx.x); e < square.size * square.size; e += pack_threads) {
    a.packed[square.packed_start + e] =
        a.from[square.start + Offset{e / square.size} * square.stride + e % square.size];
  }
}

}  // namespace

template <class T>
void move_rows(Context& context, const RowMove<T>& move, Strided<const T> from, Strided<T> to,
               Offset columns) {
  launch_elementwise(context, move_entries<OnDevice<T>>, move.rows * columns,
                     {move.rows,
                      columns,
                      move.targets,
                      move.sources,
                      move.partners,
                      on_device(move.own),
                      on_device(move.other),
                      move.subtracts,
                      {on_device(from.data), from.row_step, from.column_step},
                      {on_device(to.data), to.row_step, to.column_step}},
                     "moving rows");
}

template <class T>
void unpack_update_columns(Context& context, const T* packed, Index q, Method method, Index first,
                           Index count, T* columns) {
  const T* upper = packed + (method == Method::lu ? schedule::triangle_size(q) : 0);
  const bool hermitian = method == Method::cholesky || method == Method::ldlh;
  launch_elementwise(
      context, unpack<OnDevice<T>>, Offset{q} * count,
      {on_device(packed), on_device(upper), q, first, count, hermitian, on_device(columns)},
      "unpacking the Schur complement");
}

template <class T>
void pack_squares(Context& context, std::span<const Square> squares, const T* from, T* packed) {
  const Grid grid{static_cast<unsigned>(squares.size()), pack_threads};
  check(launch(pack<OnDevice<T>>, grid, context.stream(),
               {squares.data(), on_device(from), on_device(packed)}),
        "gathering the pivots");
}

#define CORBEL_INSTANTIATE(T)                                                                 \
  template void move_rows(Context&, const RowMove<T>&, Strided<const T>, Strided<T>, Offset); \
  template void unpack_update_columns(Context&, const T*, Index, Method, Index, Index, T*);   \
  template void pack_squares(Context&, std::span<const Square>, const T*, T*);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
