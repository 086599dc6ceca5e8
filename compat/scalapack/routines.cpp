// ScaLAPACK's routines, by their Fortran names. The hidden lengths of letters are not needed.
#include <corbel/dense.hpp>
#include <corbel/spectral.hpp>

#include <complex>
#include <optional>

#include "call.hpp"

namespace corbel::scalapack {
namespace {

using dense::Grid;
using dense::Scalars;
using dense::View;

Triangle triangle_of(Call& call, const char* letter, int position) {
  return call.choice(letter, "LU", position) == 0 ? Triangle::lower : Triangle::upper;
}

std::optional<View> vectors_of(Call& call, const char* job, int job_position, const Matrix& matrix,
                               Size rows, Size columns, int position) {
  if (call.choice(job, "NV", job_position) == 0) return std::nullopt;
  return call.view(matrix, rows, columns, position);
}

void getrf(const char* name, int m, int n, const Matrix& a, int* pivots, int* info) {
  Call call(name, a, 6, info);
  const View factors = call.view(a, {m, 1}, {n, 2}, 6);
  call.run([&](Grid& grid) { return dense::getrf(grid, factors, pivots); });
}

void getrs(const char* name, const char* transpose, int n, int nrhs, const Matrix& a,
           const int* pivots, const Matrix& b, int* info) {
  Call call(name, a, 7, info);
  const auto operation = static_cast<Operation>(call.choice(transpose, "NTC", 1));
  const View factors = call.view(a, {n, 2}, {n, 2}, 7);
  const View x = call.view(b, {n, 2}, {nrhs, 3}, 12);
  call.run([&](Grid& grid) {
    dense::getrs(grid, operation, factors, pivots, x);
    return 0;
  });
}

void gesv(const char* name, int n, int nrhs, const Matrix& a, int* pivots, const Matrix& b,
          int* info) {
  Call call(name, a, 6, info);
  const View factors = call.view(a, {n, 1}, {n, 1}, 6);
  const View x = call.view(b, {n, 1}, {nrhs, 2}, 11);
  call.run([&](Grid& grid) {
    const std::int64_t zero_pivot = dense::getrf(grid, factors, pivots);
    if (zero_pivot == 0) dense::getrs(grid, Operation::none, factors, pivots, x);
    return zero_pivot;
  });
}

void potrf(const char* name, const char* half, int n, const Matrix& a, int* info) {
  Call call(name, a, 6, info);
  const Triangle triangle = triangle_of(call, half, 1);
  const View factor = call.view(a, {n, 2}, {n, 2}, 6);
  call.run([&](Grid& grid) { return dense::potrf(grid, triangle, factor); });
}

void potrs(const char* name, const char* half, int n, int nrhs, const Matrix& a, const Matrix& b,
           int* info) {
  Call call(name, a, 7, info);
  const Triangle triangle = triangle_of(call, half, 1);
  const View factor = call.view(a, {n, 2}, {n, 2}, 7);
  const View x = call.view(b, {n, 2}, {nrhs, 3}, 11);
  call.run([&](Grid& grid) {
    dense::potrs(grid, triangle, factor, x);
    return 0;
  });
}

/// What ScaLAPACK's own geqrf asks for, which callers commonly use for its orgqr too.
std::int64_t qr_workspace(const Context& context, const View& a) {
  const auto with_offset = [](std::int64_t first, std::int64_t count, std::int64_t block, int rank,
                              int source, int ranks) {
    const auto owner = static_cast<int>((source + first / block) % ranks);
    return dense::local_count(count + first % block, block, rank, owner, ranks);
  };
  const dense::Layout& d = a.layout;
  return d.column_block *
         (with_offset(a.first_row, a.rows, d.row_block, context.row, d.row_source, context.rows) +
          with_offset(a.first_column, a.columns, d.column_block, context.column, d.column_source,
                      context.columns) +
          d.column_block);
}

void geqrf(const char* name, int m, int n, const Matrix& a, Scalars tau, const Workspace& work,
           int* info) {
  Call call(name, a, 6, info);
  const View factors = call.view(a, {m, 1}, {n, 2}, 6);
  call.workspace(work, 9, call.is_sound() ? qr_workspace(call.context(), factors) : 1);
  call.run([&](Grid& grid) {
    dense::geqrf(grid, factors, tau);
    return 0;
  });
}

void gels(const char* name, const char* transpose, int m, int n, int nrhs, const Matrix& a,
          const Matrix& b, const Workspace& work, int* info) {
  Call call(name, a, 8, info);
  const bool is_real = a.local.type == dense::ScalarType::real_single ||
                       a.local.type == dense::ScalarType::real_double;
  const Operation operation = call.choice(transpose, is_real ? "NT" : "NC", 1) == 0
                                  ? Operation::none
                                  : Operation::conjugate_transpose;
  const View factors = call.view(a, {m, 2}, {n, 3}, 8);
  const View x = call.view(b, m >= n ? Size{m, 2} : Size{n, 3}, {nrhs, 4}, 12);
  call.workspace(work, 14);
  call.run([&](Grid& grid) { return dense::gels(grid, operation, factors, x); });
}

/// Only the complex routines have `real_work`.
void syevd(const char* name, const char* job, const char* half, int n, const Matrix& a,
           Scalars values, const Matrix& z, const Workspace& work,
           const std::optional<Workspace>& real_work, int* integer_work, const int* integer_length,
           int* info) {
  Call call(name, a, 7, info);
  const std::optional<View> vectors = vectors_of(call, job, 1, z, {n, 3}, {n, 3}, 12);
  const Triangle triangle = triangle_of(call, half, 2);
  const View matrix = call.view(a, {n, 3}, {n, 3}, 7);
  call.workspace(work, 14);
  if (real_work) call.workspace(*real_work, 16);
  call.workspace(integer_work, integer_length, real_work ? 18 : 16);
  call.run([&](Grid& grid) {
    dense::syevd(grid, triangle, matrix, values, vectors);
    return 0;
  });
}

void gesvd(const char* name, const char* u_job, const char* vt_job, int m, int n, const Matrix& a,
           Scalars values, const Matrix& u, const Matrix& vt, const Workspace& work,
           std::optional<Scalars> real_work, int* info) {
  Call call(name, a, 8, info);
  const Size k = m < n ? Size{m, 3} : Size{n, 4};
  const View matrix = call.view(a, {m, 3}, {n, 4}, 8);
  const std::optional<View> left = vectors_of(call, u_job, 1, u, {m, 3}, k, 13);
  const std::optional<View> right = vectors_of(call, vt_job, 2, vt, k, {n, 4}, 17);
  call.workspace(work, 19);
  if (real_work) call.workspace({*real_work, work.length}, 19);
  call.run([&](Grid& grid) {
    dense::gesvd(grid, matrix, values, left, right);
    return 0;
  });
}

using Int = const int*;
using Letter = const char*;

}  // namespace

#define MATRIX_ARGUMENTS(T, x) T *x, Int i##x, Int j##x, const Descriptor *x##_descriptor
#define MATRIX(x) \
  Matrix { x, i##x, j##x, x##_descriptor }

#define DEFINE_FOR_EVERY_TYPE(p, T)                                                              \
  void p##getrf_(Int m, Int n, MATRIX_ARGUMENTS(T, a), int* pivots, int* info) {                 \
    getrf(#p "getrf", *m, *n, MATRIX(a), pivots, info);                                          \
  }                                                                                              \
  void p##getrs_(Letter transpose, Int n, Int nrhs, MATRIX_ARGUMENTS(T, a), Int pivots,          \
                 MATRIX_ARGUMENTS(T, b), int* info) {                                            \
    getrs(#p "getrs", transpose, *n, *nrhs, MATRIX(a), pivots, MATRIX(b), info);                 \
  }                                                                                              \
  void p##gesv_(Int n, Int nrhs, MATRIX_ARGUMENTS(T, a), int* pivots, MATRIX_ARGUMENTS(T, b),    \
                int* info) {                                                                     \
    gesv(#p "gesv", *n, *nrhs, MATRIX(a), pivots, MATRIX(b), info);                              \
  }                                                                                              \
  void p##potrf_(Letter half, Int n, MATRIX_ARGUMENTS(T, a), int* info) {                        \
    potrf(#p "potrf", half, *n, MATRIX(a), info);                                                \
  }                                                                                              \
  void p##potrs_(Letter half, Int n, Int nrhs, MATRIX_ARGUMENTS(T, a), MATRIX_ARGUMENTS(T, b),   \
                 int* info) {                                                                    \
    potrs(#p "potrs", half, *n, *nrhs, MATRIX(a), MATRIX(b), info);                              \
  }                                                                                              \
  void p##geqrf_(Int m, Int n, MATRIX_ARGUMENTS(T, a), T* tau, T* work, Int length, int* info) { \
    geqrf(#p "geqrf", *m, *n, MATRIX(a), tau, {work, length}, info);                             \
  }                                                                                              \
  void p##gels_(Letter transpose, Int m, Int n, Int nrhs, MATRIX_ARGUMENTS(T, a),                \
                MATRIX_ARGUMENTS(T, b), T* work, Int length, int* info) {                        \
    gels(#p "gels", transpose, *m, *n, *nrhs, MATRIX(a), MATRIX(b), {work, length}, info);       \
  }

#define DEFINE_FOR_REAL(p, T)                                                                    \
  void p##syevd_(Letter job, Letter half, Int n, MATRIX_ARGUMENTS(T, a), T* values,              \
                 MATRIX_ARGUMENTS(T, z), T* work, Int length, int* integer_work,                 \
                 Int integer_length, int* info) {                                                \
    syevd(#p "syevd", job, half, *n, MATRIX(a), values, MATRIX(z), {work, length}, std::nullopt, \
          integer_work, integer_length, info);                                                   \
  }                                                                                              \
  void p##gesvd_(Letter u_job, Letter vt_job, Int m, Int n, MATRIX_ARGUMENTS(T, a), T* values,   \
                 MATRIX_ARGUMENTS(T, u), MATRIX_ARGUMENTS(T, vt), T* work, Int length,           \
                 int* info) {                                                                    \
    gesvd(#p "gesvd", u_job, vt_job, *m, *n, MATRIX(a), values, MATRIX(u), MATRIX(vt),           \
          {work, length}, std::nullopt, info);                                                   \
  }

#define DEFINE_FOR_COMPLEX(p, T, Real)                                                            \
  void p##heevd_(Letter job, Letter half, Int n, MATRIX_ARGUMENTS(T, a), Real* values,            \
                 MATRIX_ARGUMENTS(T, z), T* work, Int length, Real* real_work, Int real_length,   \
                 int* integer_work, Int integer_length, int* info) {                              \
    syevd(#p "heevd", job, half, *n, MATRIX(a), values, MATRIX(z), {work, length},                \
          Workspace{real_work, real_length}, integer_work, integer_length, info);                 \
  }                                                                                               \
  void p##gesvd_(Letter u_job, Letter vt_job, Int m, Int n, MATRIX_ARGUMENTS(T, a), Real* values, \
                 MATRIX_ARGUMENTS(T, u), MATRIX_ARGUMENTS(T, vt), T* work, Int length,            \
                 Real* real_work, int* info) {                                                    \
    gesvd(#p "gesvd", u_job, vt_job, *m, *n, MATRIX(a), values, MATRIX(u), MATRIX(vt),            \
          {work, length}, Scalars(real_work), info);                                              \
  }

extern "C" {
DEFINE_FOR_EVERY_TYPE(ps, float)
DEFINE_FOR_EVERY_TYPE(pd, double)
DEFINE_FOR_EVERY_TYPE(pc, std::complex<float>)
DEFINE_FOR_EVERY_TYPE(pz, std::complex<double>)
DEFINE_FOR_REAL(ps, float)
DEFINE_FOR_REAL(pd, double)
DEFINE_FOR_COMPLEX(pc, std::complex<float>, float)
DEFINE_FOR_COMPLEX(pz, std::complex<double>, double)
}

}  // namespace corbel::scalapack
