// Work on one rank's blocks, in order: the seam between the algorithms and a device.
#pragma once

#include <vector>

#include "dense/matrix.hpp"

namespace corbel::cyclic {

/// The rows and columns that `move` takes from a block or puts in it. Each is a column of Index in
/// the back end's memory or, if it has no data, 0, 1, 2, ...
struct Selection {
  Block rows{};
  Block columns{};
};

/// An Operation, or conjugation alone.
struct Form {
  bool transpose = false;
  bool conjugate = false;

  Form(Operation operation = as_is)
      : transpose(operation != as_is), conjugate(operation == adjoint) {}
  Form(bool transposes, bool conjugates) : transpose(transposes), conjugate(conjugates) {}

  /// The form that gives op(A)ᵀ.
  [[nodiscard]] Form flipped() const { return {!transpose, conjugate}; }
};

/// op(A).
struct Source : Form {
  Block block;

  Source(Block a, Form form = {}) : Form(form), block(a) {}
  Source(Block a, bool transposes, bool conjugates) : Source(a, {transposes, conjugates}) {}
};

/// The order of the largest square, with entries of that size, that one thread block factors or
/// solves with. Larger ones are halved, which leaves most of their work in products.
constexpr Index leaf_order(Offset entry_bytes) { return entry_bytes > 8 ? 32 : 64; }

/// A stream on a GPU, or the calling thread on a CPU. Work may run at any time after its call, so
/// only `download` shows the host a result. Empty blocks are no work.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  // Order

  /// Later work here starts after all that `other` has been given so far.
  virtual void wait_for(Queue& other) = 0;
  /// The host waits.
  virtual void finish() = 0;
  /// For work from outside this interface. On a GPU, put it on this stream.
  [[nodiscard]] virtual CUstream_st* stream() const = 0;
  /// For the same: the address at which that work finds `data`, after all earlier work here.
  [[nodiscard]] virtual void* expose(void* data) = 0;

  // Data. These four take Index blocks too.

  /// `host` is free on return. It may also be the caller's device memory.
  virtual void upload(Block host, Block to) = 0;
  /// The host waits. `host` may also be the caller's device memory.
  virtual void download(Block from, Block host) = 0;
  virtual void copy(Block from, Block to) = 0;
  virtual void clear(Block a) = 0;

  /// B = alpha op(A) + beta B on some diagonals of a distributed B, whose local block op(A)
  /// matches. If beta is 0, B is not read. A may be B itself, if it is not transposed.
  virtual void add(Number alpha, Source a, Number beta, const Matrix& b, Diagonals where = {}) = 0;
  virtual void fill(Number value, const Matrix& a, Diagonals where = {}) = 0;
  /// B(to.rows[i], to.columns[j]) = A(from.rows[i], from.columns[j]) for i < rows, j < columns.
  virtual void move(Index rows, Index columns, Block a, Selection from, Block b, Selection to) = 0;
  /// A = diag(d) A on the left, or A diag(d) on the right. `d` is a column.
  virtual void scale(Side side, Block d, Block a) = 0;
  /// result[j] = the largest real or imaginary part, in size, on those diagonals in local column j;
  /// infinity if one is NaN. `result` is a column of real_double.
  virtual void column_maxima(const Matrix& a, Diagonals where, Block result) = 0;
  /// Exchanges rows i and pivots[i] - 1 for i = 0, 1, ..., as getrf did. At most `Tuning::panel`.
  virtual void exchange_rows(Block pivots, Block a) = 0;

  // BLAS and LAPACK. They count their flops, and pass on what is not empty.

  void gemm(Operation a_operation, Operation b_operation, Number alpha, Block a, Block b,
            Number beta, Block c);
  /// C += alpha op(A) op(A)ᴴ in a triangle, for `as_is` or `adjoint`.
  void herk(Triangle triangle, Operation operation, double alpha, Block a, Block c);
  void trsm(Side side, Triangle triangle, Operation operation, Diagonal diagonal, Block a, Block b);
  /// `info` is one Index.
  void potrf(Triangle triangle, Block a, Block info);
  /// Of a tall block. Pivots count from 1.
  void getrf(Block a, Block pivots);
  void getrf_unpivoted(Block a);
  /// A − diag(signs) = L U, for a square. Each sign is the ±1 that takes its pivot away from zero.
  void getrf_shifted(Block a, Block signs);
  void geqrf(Block a, Block tau);

  /// Counts multiply-adds in a type that were done outside this interface.
  void count(Type type, double multiply_adds) {
    flops_ += (is_complex_type(type) ? 8 : 2) * multiply_adds;
  }
  [[nodiscard]] double flops() const { return flops_; }
  void reset_flops() { flops_ = 0; }

 private:
  virtual void run_gemm(Operation a_operation, Operation b_operation, Number alpha, Block a,
                        Block b, Number beta, Block c) = 0;
  virtual void run_herk(Triangle triangle, Operation operation, double alpha, Block a, Block c) = 0;
  virtual void run_trsm(Side side, Triangle triangle, Operation operation, Diagonal diagonal,
                        Block a, Block b) = 0;
  virtual void run_potrf(Triangle triangle, Block a, Block info) = 0;
  /// Without pivoting if `pivots` has no data.
  virtual void run_getrf(Block a, Block pivots) = 0;
  /// Up to `leaf_order`.
  virtual void run_getrf_shifted(Block a, Block signs) = 0;
  virtual void run_geqrf(Block a, Block tau) = 0;

  double flops_ = 0;
};

/// A block with no gaps, of the type T, on the host. Waits for the queue.
template <class T>
std::vector<T> download(Queue& queue, Block from) {
  std::vector<T> values(from.size());
  queue.download(from, Block::of(values.data(), from.rows, from.columns));
  return values;
}

/// The same for any scalar type, widened, and the way back.
std::vector<Number> download_numbers(Queue& queue, Block from);
void upload_numbers(Queue& queue, const std::vector<Number>& values, Block to);

}  // namespace corbel::cyclic
