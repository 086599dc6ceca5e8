// The public routines that move and multiply matrices.
#include <fmt/core.h>

#include "dense/algorithms.hpp"
#include "dense/call.hpp"

namespace corbel::dense {
namespace {

using cyclic::Access;
using cyclic::Call;
using cyclic::Matrix;
using cyclic::Mesh;

/// A matrix of A's shape that one rank holds whole.
Matrix held_by(Call& call, int root, ConstScalars whole, std::int64_t stride, const Matrix& a,
               Access access) {
  const int ranks = call.mesh().all().size();
  if (root < 0 || root >= ranks)
    call.refuse(fmt::format("the root is {}, but the ranks are 0 to {}", root, ranks - 1));
  call.same("the root", root);
  const cyclic::Axis rows = a.rows.gathered_at(a.rows.place_of(root));
  const cyclic::Axis columns = a.columns.gathered_at(a.columns.place_of(root));
  cyclic::Block local{const_cast<void*>(whole.data), a.type(), rows.local_size(),
                      columns.local_size()};
  if (!local.empty()) {
    call.require_type("the whole matrix", whole.type);
    if (stride < local.rows || stride > std::numeric_limits<Index>::max()) {
      call.refuse(
          fmt::format("the stride of the whole matrix is {}; it must be at least its {} "
                      "rows, and fit 32 bits",
                      stride, local.rows));
    }
    local.stride = stride;
  }
  return {local.empty() ? local : call.operand("the whole matrix", local, access), rows, columns};
}

}  // namespace

void redistribute(Grid& grid, ConstView a, View b, Operation operation) {
  redistribute(grid, a, grid, b, operation);
}

void redistribute(Grid& a_grid, ConstView a, Grid& b_grid, View b, Operation operation) {
  Call::run(a_grid, "redistribute", [&](Call& call) {
    const Mesh& other = Mesh::of(b_grid);
    if (other.communicator().endpoint() != call.mesh().communicator().endpoint() &&
        other.all().size() + call.mesh().all().size() > 2) {
      call.refuse("the grids must be made of one communicator");
    }
    const Matrix from = call.matrix("A", a, Access::read);
    const Matrix to = call.matrix("B", b, Access::write, &other);
    call.choice("the operation", operation, cyclic::adjoint);
    call.require_equal("the rows of B", to.rows.size, "those of op(A)",
                       from.rows_of(operation).size);
    call.require_equal("the columns of B", to.columns.size, "those of op(A)",
                       from.columns_of(operation).size);
    call.begin();
    cyclic::redistribute(call.mesh(), from, to, operation);
  });
}

void scatter(Grid& grid, int root, ConstScalars whole, std::int64_t stride, View a) {
  Call::run(grid, "scatter", [&](Call& call) {
    const Matrix to = call.matrix("A", a, Access::write);
    const Matrix from = held_by(call, root, whole, stride, to, Access::read);
    call.begin();
    cyclic::redistribute(call.mesh(), from, to);
  });
}

void gather(Grid& grid, ConstView a, int root, Scalars whole, std::int64_t stride) {
  Call::run(grid, "gather", [&](Call& call) {
    const Matrix from = call.matrix("A", a, Access::read);
    const Matrix to = held_by(call, root, whole, stride, from, Access::write);
    call.begin();
    cyclic::redistribute(call.mesh(), from, to);
  });
}

void gemm(Grid& grid, Operation a_operation, Operation b_operation, Number alpha, ConstView a,
          ConstView b, Number beta, View c) {
  Call::run(grid, "gemm", [&](Call& call) {
    const Matrix left = call.matrix("A", a, Access::read);
    const Matrix right = call.matrix("B", b, Access::read);
    const Matrix sum = call.matrix("C", c, beta == 0.0 ? Access::write : Access::update);
    call.choice("the operation on A", a_operation, cyclic::adjoint);
    call.choice("the operation on B", b_operation, cyclic::adjoint);
    call.factor("alpha", alpha);
    call.factor("beta", beta);
    call.require_equal("the rows of op(A)", left.rows_of(a_operation).size, "those of C", c.rows);
    call.require_equal("the columns of op(B)", right.columns_of(b_operation).size, "those of C",
                       c.columns);
    call.require_equal("the columns of op(A)", left.columns_of(a_operation).size,
                       "the rows of op(B)", right.rows_of(b_operation).size);
    call.begin();
    cyclic::gemm(call.mesh(), a_operation, b_operation, alpha, left, right, beta, sum);
  });
}

void trsm(Grid& grid, Side side, Triangle triangle, Operation operation, Diagonal diagonal,
          Number alpha, ConstView a, View b) {
  Call::run(grid, "trsm", [&](Call& call) {
    const Matrix factor = call.matrix("A", a, Access::read);
    const Matrix x = call.matrix("B", b, Access::update);
    call.choice("the side", side, Side::right);
    call.triangle(triangle);
    call.choice("the operation", operation, cyclic::adjoint);
    call.choice("the diagonal", diagonal, Diagonal::unit);
    call.factor("alpha", alpha);
    call.require_square("A", factor);
    const bool left = side == Side::left;
    call.require_equal(left ? "the rows of B" : "the columns of B", left ? b.rows : b.columns,
                       "the order of A", a.rows);
    call.begin();
    if (alpha == 0.0) return call.mesh().queue().clear(x.local);
    if (alpha != 1.0) call.mesh().queue().add(alpha, x.local, 0, x);
    cyclic::trsm(call.mesh(), side, triangle, operation, diagonal, factor, x);
  });
}

}  // namespace corbel::dense
