// The steps of a reduction on a CPU.
#include <algorithm>
#include <vector>

#include "dense/spectral/cpu/gemv.hpp"
#include "dense/spectral/kernels.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// Columns of a Hermitian matrix taken at once: few, so that they are still in the cache when they
/// are read the second time.
constexpr Index strip_width = 16;

template <class T>
class Steps {
 public:
  void operator()(const TakeColumn& job) const {
    const Term& term = job.term;
    const Matrix& a = term.a;
    T* x = job.x.as<T>();
    std::fill_n(x, job.x.rows, T(0));
    if (term.action == Action::adjoint) {
      const Index count = a.rows.owns(0) ? a.local.columns : 0;
      for_each_local(a.columns, count,
                     [&](Index l, Index j) { x[j] = conjugate(at(a.local, 0, l)); });
    } else {
      const Index count = a.columns.owns(0) ? a.local.rows : 0;
      for_each_local(a.rows, count, [&](Index l, Index i) { x[i] = at(a.local, l); });
    }
    std::vector<T> factors(term.inner.columns);
    for (Index c = 0; c < term.inner.columns; ++c) factors[c] = conjugate(at(term.inner, 0, c));
    add_product(as_is, -1, term.outer, factors.data(), x);
  }

  void operator()(const Multiply& job) const {
    const Term& term = job.term;
    const Matrix& a = term.a;
    const T* v = job.v.as<T>();
    T* y = job.y.as<T>();
    const Index height = term.action == Action::plain ? 0 : a.local.rows;
    const Index width = term.action == Action::adjoint ? 0 : a.local.columns;
    T* v_at_rows = &at(job.row_sums, 0, 1);
    T* v_at_columns = &at(job.column_sums, 0, 1);
    for_each_local(a.rows, height, [&](Index l, Index i) { v_at_rows[l] = v[i]; });
    for_each_local(a.columns, width, [&](Index l, Index j) { v_at_columns[l] = v[j]; });

    T* row_sums = job.row_sums.as<T>();
    T* column_sums = job.column_sums.as<T>();
    std::fill_n(row_sums, a.local.rows, T(0));
    std::fill_n(column_sums, a.local.columns, T(0));
    if (term.action == Action::plain) add_product(as_is, 1, a.local, v_at_columns, row_sums);
    if (term.action == Action::adjoint) add_product(adjoint, 1, a.local, v_at_rows, column_sums);
    if (term.action == Action::hermitian)
      add_both(a, v_at_rows, v_at_columns, row_sums, column_sums);

    std::fill_n(y, job.y.rows, T(0));
    if (term.action != Action::adjoint) {
      for_each_local(a.rows, a.local.rows, [&](Index l, Index i) { y[i] += row_sums[l]; });
    }
    if (term.action != Action::plain) {
      for_each_local(a.columns, a.local.columns, [&](Index l, Index j) { y[j] += column_sums[l]; });
    }
    T* dots = job.dots.as<T>();
    std::fill_n(dots, term.inner.columns, T(0));
    add_product(adjoint, 1, term.inner, v, dots);
    add_product(as_is, -1, term.outer, dots, y);
  }

  void operator()(const Reflect& job) const {
    const T* x = job.x.as<T>();
    T* v = job.v.as<T>();
    const Reflector h =
        make_reflector(std::real(x[0]), std::imag(x[0]), real_dot(x + 1, x + 1, job.x.rows - 1));
    at(job.tau, 0) = as_scalar<T>({h.tau_real, h.tau_imaginary});
    at(job.beta, 0) = as_scalar<T>(h.beta);
    if (!job.diagonal.empty()) at(job.diagonal, 0) = x[-1];

    const Wide scale = as_scalar<Wide>({h.scale_real, h.scale_imaginary});
    v[0] = 1;
    for (Index i = 1; i < job.x.rows; ++i) v[i] = static_cast<T>(Wide(x[i]) * scale);
    std::copy_n(v, job.twin.rows, job.twin.as<T>());
    const Block& stored = job.stored.local;
    if (stored.empty()) return;
    for_each_local(job.stored.rows, stored.rows, [&](Index l, Index i) { at(stored, l) = v[i]; });
  }

  void operator()(const Complete& job) const {
    const T* y = job.y.as<T>();
    const T* v = job.v.as<T>();
    T* w = job.w.as<T>();
    const T tau = at(job.tau, 0);
    for (Index i = 0; i < job.y.rows; ++i) w[i] = tau * y[i];
    if (job.twin.empty()) return;
    const auto share = static_cast<RealOf<T>>(std::norm(tau) * real_dot(v, y, job.y.rows) / 2);
    for (Index i = 0; i < job.y.rows; ++i) at(job.twin, i) = w[i] -= share * v[i];
  }

 private:
  using Wide = DoubleOf<T>;

  static T& at(const Block& block, Index row, Index column = 0) {
    return block.as<T>()[row + column * block.stride];
  }

  /// The real part of xᴴ y.
  static double real_dot(const T* x, const T* y, Index count) {
    double sum = 0;
    for (Index i = 0; i < count; ++i) {
      sum += double{std::real(x[i])} * std::real(y[i]);
      if constexpr (is_complex<T>) sum += double{x[i].imag()} * y[i].imag();
    }
    return sum;
  }

  /// Calls `body(local, global)` on the first `count` local indices, with no division for each.
  template <class Body>
  static void for_each_local(const Axis& axis, Index count, Body body) {
    for (Index local = 0; local < count;) {
      const Index first = axis.global(local);
      const Index end = axis.run_end(first);
      for (Index i = first; i < end; ++i) body(local++, i);
    }
  }

  /// Adds the products with the lower triangle, and with the adjoint of what is below the diagonal.
  static void add_both(const Matrix& a, const T* v_at_rows, const T* v_at_columns, T* row_sums,
                       T* column_sums) {
    for (Index first = 0; first < a.local.columns; first += strip_width) {
      const Index width = std::min(strip_width, a.local.columns - first);
      const Index clear = a.rows.local(a.columns.global(first + width - 1) + 1);
      const Block strip = a.local.part(clear, first, a.local.rows - clear, width);
      add_product(as_is, 1, strip, v_at_columns + first, row_sums + clear);
      add_product(adjoint, 1, strip, v_at_rows + clear, column_sums + first);

      for (Index c = first; c < first + width; ++c) {
        const Index j = a.columns.global(c);
        Index r = a.rows.local(j);
        if (a.rows.owns(j)) {
          row_sums[r] += at(a.local, r, c) * v_at_columns[c];
          ++r;
        }
        for (; r < clear; ++r) {
          row_sums[r] += at(a.local, r, c) * v_at_columns[c];
          column_sums[c] += conjugate(at(a.local, r, c)) * v_at_rows[r];
        }
      }
    }
  }
};

}  // namespace

void run_on_cpu(Type type, const ReductionJob& job) {
  visit(type, [&]<class T>(T) { std::visit(Steps<T>(), job); });
}

}  // namespace corbel::cyclic::spectral
