// The routines on distributed dense matrices.
#include <corbel/spectral.hpp>

#include <functional>
#include <optional>
#include <string>

#include "c_api/grid.hpp"
#include "c_api/guard.hpp"

using namespace corbel;
using namespace corbel::c_api;
using dense::Grid;
using dense::View;

namespace {

/// A bad argument on one rank is an error on all.
corbel_status collective(const char* function, corbel_grid* grid,
                         const std::function<void(Grid&)>& body) {
  return guard(function,
               [&] { required(grid, "grid").communicator.together([&] { body(grid->grid); }); });
}

View view_of(const corbel_cyclic* view, const char* name) { return required(view, name).view; }

std::optional<View> optional_view(const corbel_cyclic* view) {
  return view != nullptr ? std::optional(view->view) : std::nullopt;
}

template <class Void>
dense::BasicScalars<Void> scalars_like(const corbel_cyclic* a, Void* data) {
  return {data, view_of(a, "a").local.type};
}

dense::Scalars reals_like(const corbel_cyclic* a, void* data) {
  using enum dense::ScalarType;
  const dense::ScalarType type = view_of(a, "a").local.type;
  return {data, type == real_single || type == complex_single ? real_single : real_double};
}

dense::Number number_like(const corbel_cyclic* a, const void* number, const char* name) {
  // The two enumerations are in the same order.
  return with_scalar(static_cast<corbel_scalar>(view_of(a, "a").local.type), [&]<class T>(T) {
    return dense::Number(required(static_cast<const T*>(number), name));
  });
}

dense::Side to_side(corbel_side side) { return enumerator(side, dense::Side::right, "side"); }

/// `Failure` is thrown for a pivot that failed, so that a caller who reads only statuses is told.
template <class Failure>
void report_pivot(int64_t* info, const char* finding, const std::function<int64_t()>& factor) {
  if (info != nullptr) *info = 0;
  const int64_t place = factor();
  if (info != nullptr) *info = place;
  if (place != 0) throw Failure("pivot " + std::to_string(place) + " is " + finding);
}

}  // namespace

corbel_status corbel_grid_redistribute(corbel_grid* grid, corbel_operation operation,
                                       const corbel_cyclic* a, corbel_grid* b_grid,
                                       const corbel_cyclic* b) {
  return collective(__func__, grid, [&](Grid& ranks) {
    if (b_grid == nullptr) {
      dense::redistribute(ranks, view_of(a, "a"), view_of(b, "b"), to_operation(operation));
    } else {
      dense::redistribute(ranks, view_of(a, "a"), b_grid->grid, view_of(b, "b"),
                          to_operation(operation));
    }
  });
}

corbel_status corbel_grid_scatter(corbel_grid* grid, int root, const void* whole, int64_t stride,
                                  const corbel_cyclic* a) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::scatter(ranks, root, scalars_like(a, whole), stride, view_of(a, "a"));
  });
}

corbel_status corbel_grid_gather(corbel_grid* grid, const corbel_cyclic* a, int root, void* whole,
                                 int64_t stride) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::gather(ranks, view_of(a, "a"), root, scalars_like(a, whole), stride);
  });
}

corbel_status corbel_grid_gemm(corbel_grid* grid, corbel_operation a_operation,
                               corbel_operation b_operation, const void* alpha,
                               const corbel_cyclic* a, const corbel_cyclic* b, const void* beta,
                               const corbel_cyclic* c) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::gemm(ranks, to_operation(a_operation), to_operation(b_operation),
                number_like(a, alpha, "alpha"), view_of(a, "a"), view_of(b, "b"),
                number_like(a, beta, "beta"), view_of(c, "c"));
  });
}

corbel_status corbel_grid_trsm(corbel_grid* grid, corbel_side side, corbel_triangle triangle,
                               corbel_operation operation, corbel_diagonal diagonal,
                               const void* alpha, const corbel_cyclic* a, const corbel_cyclic* b) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::trsm(ranks, to_side(side), to_triangle(triangle), to_operation(operation),
                enumerator(diagonal, dense::Diagonal::unit, "diagonal"),
                number_like(a, alpha, "alpha"), view_of(a, "a"), view_of(b, "b"));
  });
}

corbel_status corbel_grid_potrf(corbel_grid* grid, corbel_triangle triangle, const corbel_cyclic* a,
                                int64_t* info) {
  return collective(__func__, grid, [&](Grid& ranks) {
    report_pivot<NotPositiveDefiniteError>(info, "not positive; use corbel_grid_getrf", [&] {
      return dense::potrf(ranks, to_triangle(triangle), view_of(a, "a"));
    });
  });
}

corbel_status corbel_grid_potrs(corbel_grid* grid, corbel_triangle triangle, const corbel_cyclic* a,
                                const corbel_cyclic* b) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::potrs(ranks, to_triangle(triangle), view_of(a, "a"), view_of(b, "b"));
  });
}

corbel_status corbel_grid_getrf(corbel_grid* grid, const corbel_cyclic* a, int64_t* pivots,
                                int64_t* info) {
  return collective(__func__, grid, [&](Grid& ranks) {
    report_pivot<SingularError>(info, "zero",
                                [&] { return dense::getrf(ranks, view_of(a, "a"), pivots); });
  });
}

corbel_status corbel_grid_getrs(corbel_grid* grid, corbel_operation operation,
                                const corbel_cyclic* a, const int64_t* pivots,
                                const corbel_cyclic* b) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::getrs(ranks, to_operation(operation), view_of(a, "a"), pivots, view_of(b, "b"));
  });
}

corbel_status corbel_grid_geqrf(corbel_grid* grid, const corbel_cyclic* a, void* tau) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::geqrf(ranks, view_of(a, "a"), scalars_like(a, tau));
  });
}

corbel_status corbel_grid_ormqr(corbel_grid* grid, corbel_side side, corbel_operation operation,
                                const corbel_cyclic* a, const void* tau, const corbel_cyclic* c) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::ormqr(ranks, to_side(side), to_operation(operation), view_of(a, "a"),
                 scalars_like(a, tau), view_of(c, "c"));
  });
}

corbel_status corbel_grid_orgqr(corbel_grid* grid, const corbel_cyclic* a, int64_t reflectors,
                                const void* tau) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::orgqr(ranks, view_of(a, "a"), reflectors, scalars_like(a, tau));
  });
}

corbel_status corbel_grid_gels(corbel_grid* grid, corbel_operation operation,
                               const corbel_cyclic* a, const corbel_cyclic* b, int64_t* info) {
  return collective(__func__, grid, [&](Grid& ranks) {
    report_pivot<SingularError>(
        info, "zero, so A does not have full rank; use corbel_grid_gesvd", [&] {
          return dense::gels(ranks, to_operation(operation), view_of(a, "a"), view_of(b, "b"));
        });
  });
}

corbel_status corbel_grid_syevd(corbel_grid* grid, corbel_triangle triangle, const corbel_cyclic* a,
                                void* values, const corbel_cyclic* vectors) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::syevd(ranks, to_triangle(triangle), view_of(a, "a"), reals_like(a, values),
                 optional_view(vectors));
  });
}

corbel_status corbel_grid_sygvd(corbel_grid* grid, int pencil, corbel_triangle triangle,
                                const corbel_cyclic* a, const corbel_cyclic* b, void* values,
                                const corbel_cyclic* vectors, int64_t* info) {
  return collective(__func__, grid, [&](Grid& ranks) {
    if (pencil < 1 || pencil > 3) refuse_value("pencil", pencil, "1, 2 or 3");
    report_pivot<NotPositiveDefiniteError>(info, "not positive in B", [&] {
      return dense::sygvd(ranks, static_cast<dense::Pencil>(pencil), to_triangle(triangle),
                          view_of(a, "a"), view_of(b, "b"), reals_like(a, values),
                          optional_view(vectors));
    });
  });
}

corbel_status corbel_grid_gesvd(corbel_grid* grid, const corbel_cyclic* a, void* values,
                                const corbel_cyclic* u, const corbel_cyclic* v_adjoint) {
  return collective(__func__, grid, [&](Grid& ranks) {
    dense::gesvd(ranks, view_of(a, "a"), reals_like(a, values), optional_view(u),
                 optional_view(v_adjoint));
  });
}
