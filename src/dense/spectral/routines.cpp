// The public routines: their checks, and the delivery of the values.
#include <corbel/spectral.hpp>

#include <algorithm>
#include <cmath>

#include "dense/algorithms.hpp"
#include "dense/call.hpp"
#include "dense/spectral/eigenproblem.hpp"
#include "dense/spectral/svd.hpp"

namespace corbel::dense {
namespace {

using cyclic::Access;
using cyclic::Block;
using cyclic::Call;
using cyclic::Matrix;

/// An empty matrix, if the vectors are not wanted.
Matrix take_vectors(Call& call, const char* name, const char* whether,
                    const std::optional<View>& view, Access access = Access::write) {
  call.same(whether, view.has_value() ? 1 : 0);
  return view ? call.matrix(name, *view, access) : Matrix{};
}

Matrix take_eigenvectors(Call& call, const Matrix& a, const std::optional<View>& view,
                         Access access) {
  call.require_square("A", a);
  const Matrix z = take_vectors(call, "Z", "whether Z is wanted", view, access);
  if (view) {
    call.require_square("Z", z);
    call.require_equal("the order of Z", z.rows.size, "the order of A", a.rows.size);
  }
  return z;
}

/// `length` is that of each singular vector, and `count` how many there is room for.
void require_vector_count(const Call& call, const char* what, Index count, Index length,
                          const Matrix& a) {
  const Index thin = std::min(a.rows.size, a.columns.size);
  if (count == thin || count == length) return;
  const std::string choices =
      std::to_string(thin) + (thin == length ? "" : " or " + std::to_string(length));
  call.refuse(std::string(what) + " must number " + choices + ", not " + std::to_string(count));
}

Block take_values(Call& call, Scalars values, const Matrix& a, Access access = Access::write) {
  if (a.empty()) return {};
  if (values.data == nullptr) call.refuse("`values` is null; every rank needs room for them all");
  const cyclic::Type real = real_type(a.type());
  if (static_cast<cyclic::Type>(values.type) != real) {
    call.refuse(std::string("`values` must point to ") +
                (real == cyclic::Type::real_single ? "float" : "double") +
                ", the real type of A's precision");
  }
  const Index count = std::min(a.rows.size, a.columns.size);
  return call.operand("`values`", {values.data, real, count, 1}, access);
}

void deliver(Call& call, const std::vector<double>& values, Block to) {
  upload_numbers(call.mesh().queue(), {values.begin(), values.end()}, to);
}

}  // namespace

void syevd(Grid& grid, Triangle triangle, ConstView a_view, Scalars values,
           std::optional<View> vectors) {
  Call::run(grid, "syevd", [&](Call& call) {
    call.triangle(triangle);
    const Matrix a = call.matrix("A", a_view, Access::read);
    const Matrix z = take_eigenvectors(call, a, vectors, Access::write);
    const Block w = take_values(call, values, a);
    call.begin();
    call.require_finite("A", a, cyclic::diagonals_of(triangle));
    deliver(call, cyclic::spectral::syevd(call.mesh(), triangle, a, z), w);
  });
}

std::int64_t sygvd(Grid& grid, Pencil pencil, Triangle triangle, ConstView a_view, View b_view,
                   Scalars values, std::optional<View> vectors) {
  Index info = 0;
  Call::run(grid, "sygvd", [&](Call& call) {
    if (pencil < Pencil::ax_bx || pencil > Pencil::bax) {
      call.refuse("`pencil` must be ax_bx, abx or bax");
    }
    call.same("pencil", static_cast<int>(pencil));
    call.triangle(triangle);
    const Matrix a = call.matrix("A", a_view, Access::read);
    const Matrix b = call.matrix("B", b_view, Access::update);
    // Z and the values must come back as they were if B is not definite.
    const Matrix z = take_eigenvectors(call, a, vectors, Access::update);
    call.require_square("B", b);
    call.require_equal("the order of B", b.rows.size, "the order of A", a.rows.size);
    const Block w = take_values(call, values, a, Access::update);
    call.begin();
    call.require_finite("A", a, cyclic::diagonals_of(triangle));
    call.require_finite("B", b, cyclic::diagonals_of(triangle));

    info = potrf(call.mesh(), triangle, b);
    if (info != 0) return;
    deliver(call, cyclic::spectral::sygvd(call.mesh(), pencil, triangle, a, b, z), w);
    if (!std::isfinite(largest_entry(call.mesh(), z))) {
      throw AccuracyError("sygvd: an eigenvector is too large for the scalar type; scale B");
    }
  });
  return info;
}

void gesvd(Grid& grid, ConstView a_view, Scalars values, std::optional<View> u_view,
           std::optional<View> v_view) {
  Call::run(grid, "gesvd", [&](Call& call) {
    const Matrix a = call.matrix("A", a_view, Access::read);
    const Matrix u = take_vectors(call, "U", "whether U is wanted", u_view);
    const Matrix v = take_vectors(call, "V^H", "whether V^H is wanted", v_view);
    if (u_view) {
      call.require_equal("the rows of U", u.rows.size, "the rows of A", a.rows.size);
      require_vector_count(call, "the columns of U", u.columns.size, u.rows.size, a);
    }
    if (v_view) {
      call.require_equal("the columns of V^H", v.columns.size, "the columns of A", a.columns.size);
      require_vector_count(call, "the rows of V^H", v.rows.size, v.columns.size, a);
    }
    const Block w = take_values(call, values, a);
    call.begin();
    call.require_finite("A", a);
    deliver(call, cyclic::spectral::gesvd(call.mesh(), a, u, v), w);
  });
}

}  // namespace corbel::dense
