// The host queue's calls of BLAS and LAPACK.
#include "dense/cpu/host_queue.hpp"
#include "dense/factor.hpp"

// Scalars are passed as void, so that the four types of a routine share one signature.
using Letter = const char*;
using Count = const int*;
using Length = std::size_t;
using Gemm = void(Letter, Letter, Count, Count, Count, const void*, const void*, Count, const void*,
                  Count, const void*, void*, Count, Length, Length);
using Herk = void(Letter, Letter, Count, Count, const void*, const void*, Count, const void*, void*,
                  Count, Length, Length);
using Trsm = void(Letter, Letter, Letter, Letter, Count, Count, const void*, const void*, Count,
                  void*, Count, Length, Length, Length, Length);
using Potrf = void(Letter, Count, void*, Count, int*, Length);
using Getrf = void(Count, Count, void*, Count, int*, int*);
using Geqrt = void(Count, Count, Count, void*, Count, void*, Count, void*, int*);
using Laswp = void(Count, void*, Count, Count, Count, Count, Count);

extern "C" {
Gemm sgemm_, dgemm_, cgemm_, zgemm_;
Herk ssyrk_, dsyrk_, cherk_, zherk_;
Trsm strsm_, dtrsm_, ctrsm_, ztrsm_;
Potrf spotrf_, dpotrf_, cpotrf_, zpotrf_;
Getrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;
Geqrt sgeqrt_, dgeqrt_, cgeqrt_, zgeqrt_;
Laswp slaswp_, dlaswp_, claswp_, zlaswp_;
}

namespace corbel::cyclic {
namespace {

template <class Routine>
Routine* pick(Type type, Routine* s, Routine* d, Routine* c, Routine* z) {
  Routine* const routines[] = {s, d, c, z};
  return routines[static_cast<int>(type)];
}

/// An int for Fortran, which lives until the end of the call.
class Stride {
 public:
  explicit Stride(Block a) : value_(static_cast<int>(std::max<Offset>(a.stride, a.rows))) {}
  operator Count() const { return &value_; }

 private:
  int value_;
};

Letter letter(Operation operation) {
  return operation == as_is ? "N" : operation == transposed ? "T" : "C";
}
Letter letter(Triangle triangle) { return triangle == Triangle::lower ? "L" : "U"; }

}  // namespace

void HostQueue::run_gemm(Operation a_operation, Operation b_operation, Number alpha, Block a,
                         Block b, Number beta, Block c) {
  pick(c.type, sgemm_, dgemm_, cgemm_, zgemm_)(
      letter(a_operation), letter(b_operation), &c.rows, &c.columns,
      a_operation == as_is ? &a.columns : &a.rows, Factor(c.type, alpha), a.data, Stride(a), b.data,
      Stride(b), Factor(c.type, beta), c.data, Stride(c), 1, 1);
}

void HostQueue::run_herk(Triangle triangle, Operation operation, double alpha, Block a, Block c) {
  pick(c.type, ssyrk_, dsyrk_, cherk_, zherk_)(
      letter(triangle), letter(operation), &c.rows, operation == as_is ? &a.columns : &a.rows,
      Factor(c.type, alpha), a.data, Stride(a), Factor(c.type, 1), c.data, Stride(c), 1, 1);
}

void HostQueue::run_trsm(Side side, Triangle triangle, Operation operation, Diagonal diagonal,
                         Block a, Block b) {
  pick(b.type, strsm_, dtrsm_, ctrsm_, ztrsm_)(
      side == Side::left ? "L" : "R", letter(triangle), letter(operation),
      diagonal == Diagonal::unit ? "U" : "N", &b.rows, &b.columns, Factor(b.type, 1), a.data,
      Stride(a), b.data, Stride(b), 1, 1, 1, 1);
}

void HostQueue::run_potrf(Triangle triangle, Block a, Block info) {
  pick(a.type, spotrf_, dpotrf_, cpotrf_, zpotrf_)(letter(triangle), &a.rows, a.data, Stride(a),
                                                   info.as<int>(), 1);
}

void HostQueue::run_getrf(Block a, Block pivots) {
  if (pivots.data != nullptr) {
    int info = 0;  // the caller looks at the diagonal
    return pick(a.type, sgetrf_, dgetrf_, cgetrf_, zgetrf_)(&a.rows, &a.columns, a.data, Stride(a),
                                                            pivots.as<int>(), &info);
  }
  // LAPACK has no LU without pivoting. This is the recursive one.
  if (a.columns == 1) {
    if (a.rows == 1) return;
    return run_trsm(Side::right, Triangle::upper, as_is, Diagonal::stored, a.row_range(0, 1),
                    a.row_range(1, a.rows - 1));
  }
  const Index half = a.columns / 2;
  const Block u = a.part(0, half, half, a.columns - half);
  const Block rest = a.part(half, half, a.rows - half, u.columns);
  run_getrf(a.column_range(0, half), {});
  run_trsm(Side::left, Triangle::lower, as_is, Diagonal::unit, a.part(0, 0, half, half), u);
  run_gemm(as_is, as_is, -1, a.part(half, 0, rest.rows, half), u, 1, rest);
  run_getrf(rest, {});
}

// LAPACK's geqrf would factor a panel one column at a time; geqrt works by matrix products.
void HostQueue::run_geqrf(Block a, Block tau) {
  // Wider inner blocks spend more on their T than their products gain.
  const Index inner = std::min(a.columns, 32);
  std::vector<Number> memory(std::size_t{2} * inner * a.columns);
  const Block t{memory.data(), a.type, inner, a.columns};
  int info = 0;
  pick(a.type, sgeqrt_, dgeqrt_, cgeqrt_, zgeqrt_)(
      &a.rows, &a.columns, &inner, a.data, Stride(a), t.data, Stride(t),
      t.shaped(inner, a.columns, t.size()).data, &info);
  for (Index j = 0; j < a.columns; ++j) copy(t.part(j % inner, j, 1, 1), tau.row_range(j, 1));
}

void HostQueue::exchange_rows(Block pivots, Block a) {
  if (a.empty() || pivots.empty()) return;
  const int one = 1;
  pick(a.type, slaswp_, dlaswp_, claswp_, zlaswp_)(&a.columns, a.data, Stride(a), &one,
                                                   &pivots.rows, pivots.as<int>(), &one);
}

}  // namespace corbel::cyclic
