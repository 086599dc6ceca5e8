// The public factorizations and their solves, with pivots and tau as ScaLAPACK stores them.
#include <cmath>

#include <fmt/core.h>

#include "dense/algorithms.hpp"
#include "dense/call.hpp"

namespace corbel::dense {
namespace {

using cyclic::Access;
using cyclic::adjoint;
using cyclic::as_is;
using cyclic::Axis;
using cyclic::Block;
using cyclic::Call;
using cyclic::Matrix;
using cyclic::Type;

bool is_finite(Call& call, const Matrix& a) { return std::isfinite(largest_entry(call.mesh(), a)); }

void check_factors(Call& call, const Matrix& a) {
  if (is_finite(call, a)) return;
  throw AccuracyError(fmt::format("{}: the factors overflowed; scale the matrix", call.name()));
}

void check_solution(Call& call, const Matrix& x) {
  if (is_finite(call, x)) return;
  throw SingularError(fmt::format(
      "{}: the solution is not finite, so the matrix is singular or nearly so, or its factors hold "
      "NaN; check what the factorization returned",
      call.name()));
}

void check_system(Call& call, const Matrix& a, const Matrix& b) {
  call.require_square("A", a);
  call.require_equal("the rows of B", b.rows.size, "the order of A", a.rows.size);
}

/// For the routines in which a complex matrix has no plain transpose.
Operation unitary_operation(Call& call, Operation operation, const Matrix& a) {
  call.choice("the operation", operation, adjoint);
  if (operation == cyclic::transposed && is_complex_type(a.type())) {
    call.refuse("a complex matrix takes `none` or `conjugate_transpose`");
  }
  return operation == as_is ? as_is : adjoint;
}

/// The caller's tau for the first `count` columns of a view, as a distributed column.
Matrix tau_of(Call& call, ConstScalars tau, const ConstView& view, const Matrix& a, Index count,
              Access access) {
  const Axis axis = a.columns.part(0, count);
  const auto before =
      static_cast<Index>(local_count(view.first_column, view.layout.column_block, axis.rank,
                                     view.layout.column_source, axis.ranks));
  const Block local = Block{const_cast<void*>(tau.data), a.type(), 0, 1}
                          .row_range(before, axis.local_size())
                          .shaped(axis.local_size(), 1);
  if (!local.empty()) call.require_type("tau", tau.type);
  return {call.operand("tau", local, access), axis, Axis::whole(1)};
}

Block replicate(Call& call, cyclic::Workspace& workspace, const Matrix& tau) {
  call.require_finite("tau", tau);
  const Block whole = workspace.block(tau.type(), tau.rows.size);
  redistribute(call.mesh(), tau, {whole});
  return whole;
}

/// The caller's pivots for the first min(m, n) rows of a view.
class PivotArray {
 public:
  /// Collective, after Call::begin.
  PivotArray(Call& call, ConstPivots pivots, const ConstView& view, const Matrix& a, Access access)
      : call_(call),
        axis_(a.rows.part(0, std::min(a.rows.size, a.columns.size))),
        rows_(a.rows.size),
        base_(view.first_row + 1),
        wide_(pivots.width == 8) {
    int given = pivots.data != nullptr ? 1 : 0;
    call.mesh().all().group().sum(&given, 1);
    given_ = given > 0;
    if (!given_) return;
    if (!wide_ && pivots.width != 4) call.refuse("pivots must have 4 or 8 bytes each");
    const auto before = static_cast<Index>(local_count(
        view.first_row, view.layout.row_block, axis_.rank, view.layout.row_source, axis_.ranks));
    const Block all{const_cast<void*>(pivots.data), Type::index, wide_ ? 2 : 1};
    words_ =
        call.operand("the array of pivots", all.column_range(before, axis_.local_size()), access);
  }

  [[nodiscard]] bool given() const { return given_; }

  void write(const std::vector<Index>& pivots) const {
    if (!given_) return;
    std::vector<std::int64_t> wide(words_.columns);
    for (Index i = 0; i < words_.columns; ++i) wide[i] = base_ + pivots[axis_.global(i)];
    std::vector<Index> narrow(wide.begin(), wide.end());
    call_.mesh().queue().upload(on_host(wide, narrow), words_);
  }

  [[nodiscard]] std::vector<Index> read() const {
    if (!given_) return {};
    std::vector<std::int64_t> mine(words_.columns);
    std::vector<Index> narrow(words_.columns);
    call_.mesh().queue().download(words_, on_host(mine, narrow));
    if (!wide_) mine.assign(narrow.begin(), narrow.end());
    std::vector<Index> pivots(axis_.size);
    for (Index i = 0; i < words_.columns; ++i) {
      if (mine[i] < base_ || mine[i] >= base_ + rows_) {
        call_.refuse(fmt::format("the pivot of row {} is {}, outside rows {} to {}; pass getrf's",
                                 base_ + axis_.global(i), mine[i], base_, base_ + rows_ - 1));
      }
      pivots[axis_.global(i)] = static_cast<Index>(mine[i] - base_);
    }
    call_.mesh().all().group().all_reduce(pivots.data(), pivots.size(),
                                          [](Index x, Index y) { return std::max(x, y); });
    for (Index i = 0; i < words_.columns; ++i) {
      if (base_ + pivots[axis_.global(i)] == mine[i]) continue;
      call_.refuse(fmt::format("grid columns differ on the pivot of row {}; pass getrf's",
                               base_ + axis_.global(i)));
    }
    return pivots;
  }

 private:
  [[nodiscard]] Block on_host(std::vector<std::int64_t>& wide, std::vector<Index>& narrow) const {
    return {wide_ ? static_cast<void*>(wide.data()) : narrow.data(), Type::index, words_.rows,
            words_.columns};
  }

  Call& call_;
  Axis axis_;
  Index rows_;
  std::int64_t base_;  ///< the caller's number for the view's first row
  bool wide_;
  bool given_ = false;
  Block words_;  ///< a column of one or two for each pivot
};

}  // namespace

std::int64_t potrf(Grid& grid, Triangle triangle, View a) {
  Index info = 0;
  Call::run(grid, "potrf", [&](Call& call) {
    const Matrix matrix = call.matrix("A", a, Access::update);
    call.triangle(triangle);
    call.require_square("A", matrix);
    call.begin();
    call.require_finite("A", matrix, cyclic::diagonals_of(triangle));
    info = cyclic::potrf(call.mesh(), triangle, matrix);
  });
  return info;
}

void potrs(Grid& grid, Triangle triangle, ConstView a, View b) {
  Call::run(grid, "potrs", [&](Call& call) {
    const Matrix factor = call.matrix("A", a, Access::read);
    const Matrix x = call.matrix("B", b, Access::update);
    call.triangle(triangle);
    check_system(call, factor, x);
    call.begin();
    call.require_finite("A", factor, cyclic::diagonals_of(triangle));
    call.require_finite("B", x);
    const bool lower = triangle == Triangle::lower;
    for (const Operation operation : {lower ? as_is : adjoint, lower ? adjoint : as_is}) {
      cyclic::trsm(call.mesh(), Side::left, triangle, operation, Diagonal::stored, factor, x);
    }
    check_solution(call, x);
  });
}

std::int64_t getrf(Grid& grid, View a, Pivots pivots) {
  Index info = 0;
  Call::run(grid, "getrf", [&](Call& call) {
    const Matrix matrix = call.matrix("A", a, Access::update);
    call.begin();
    const PivotArray array(call, pivots, a, matrix, Access::write);
    call.require_finite("A", matrix);
    array.write(cyclic::getrf(call.mesh(), matrix, array.given()));
    info = first_zero_pivot(call.mesh(), matrix);
    if (info == 0) check_factors(call, matrix);
  });
  return info;
}

void getrs(Grid& grid, Operation operation, ConstView a, ConstPivots pivots, View b) {
  Call::run(grid, "getrs", [&](Call& call) {
    const Matrix factors = call.matrix("A", a, Access::read);
    const Matrix x = call.matrix("B", b, Access::update);
    call.choice("the operation", operation, adjoint);
    check_system(call, factors, x);
    call.begin();
    const std::vector<Index> exchanges = PivotArray(call, pivots, a, factors, Access::read).read();
    call.require_finite("A", factors);
    call.require_finite("B", x);
    cyclic::getrs(call.mesh(), operation, factors, exchanges, x);
    check_solution(call, x);
  });
}

void geqrf(Grid& grid, View a, Scalars tau) {
  Call::run(grid, "geqrf", [&](Call& call) {
    const Matrix matrix = call.matrix("A", a, Access::update);
    const Index count = std::min(matrix.rows.size, matrix.columns.size);
    const Matrix dealt = tau_of(call, tau, a, matrix, count, Access::write);
    call.begin();
    call.require_finite("A", matrix);
    cyclic::Workspace workspace(call.mesh());
    const Block scalars = workspace.block(matrix.type(), count);
    cyclic::geqrf(call.mesh(), matrix, scalars);
    cyclic::redistribute(call.mesh(), {scalars}, dealt);
    check_factors(call, matrix);
    check_factors(call, dealt);
  });
}

void ormqr(Grid& grid, Side side, Operation operation, ConstView a, ConstScalars tau, View c) {
  Call::run(grid, "ormqr", [&](Call& call) {
    const Matrix v = call.matrix("A", a, Access::read);
    const Matrix product = call.matrix("C", c, Access::update);
    call.choice("the side", side, Side::right);
    const Operation checked = unitary_operation(call, operation, v);
    const bool left = side == Side::left;
    call.require_equal(left ? "the rows of C" : "the columns of C", left ? c.rows : c.columns,
                       "the rows of A", a.rows);
    if (a.columns > a.rows) call.refuse("A has more columns than rows; pass only its reflectors");
    const Matrix dealt = tau_of(call, tau, a, v, v.columns.size, Access::read);
    call.begin();
    call.require_finite("A", v, cyclic::Diagonals::strictly_lower());
    call.require_finite("C", product);
    cyclic::Workspace workspace(call.mesh());
    cyclic::ormqr(call.mesh(), side, checked, v, replicate(call, workspace, dealt), product);
  });
}

void orgqr(Grid& grid, View a, std::int64_t reflectors, ConstScalars tau) {
  Call::run(grid, "orgqr", [&](Call& call) {
    const Matrix q = call.matrix("A", a, Access::update);
    if (reflectors < 0 || reflectors > a.columns || a.columns > a.rows) {
      call.refuse(
          fmt::format("there are {} reflectors, {} columns and {} rows; each must be at "
                      "most the next, and none negative",
                      reflectors, a.columns, a.rows));
    }
    call.same("the number of reflectors", reflectors);
    const auto count = static_cast<Index>(reflectors);
    const Matrix dealt = tau_of(call, tau, a, q, count, Access::read);
    call.begin();
    call.require_finite("A", q.column_range(0, count), cyclic::Diagonals::strictly_lower());
    cyclic::Workspace workspace(call.mesh());
    cyclic::orgqr(call.mesh(), q, replicate(call, workspace, dealt));
  });
}

std::int64_t gels(Grid& grid, Operation operation, View a, View b) {
  Index info = 0;
  Call::run(grid, "gels", [&](Call& call) {
    const Matrix matrix = call.matrix("A", a, Access::update);
    const Matrix x = call.matrix("B", b, Access::update);
    const Operation checked = unitary_operation(call, operation, matrix);
    call.require_equal("the rows of B", b.rows, "the longer side of A",
                       std::max(a.rows, a.columns));
    call.begin();
    call.require_finite("A", matrix);
    call.require_finite("B", x.row_range(0, matrix.rows_of(checked).size));
    info = cyclic::gels(call.mesh(), checked, matrix, x);
    if (info == 0) check_solution(call, x);
  });
  return info;
}

}  // namespace corbel::dense
