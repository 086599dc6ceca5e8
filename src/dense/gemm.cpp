// C = alpha op(A) op(B) + beta C as a sum of products of panels. C stays where it is.
#include "dense/algorithms.hpp"
#include "dense/pipeline.hpp"
#include "dense/transfer.hpp"
#include "dense/update.hpp"

namespace corbel::cyclic {

void gemm(Mesh& mesh, Operation a_operation, Operation b_operation, Number alpha, const Matrix& a,
          const Matrix& b, Number beta, const Matrix& c, Triangle triangle) {
  Queue& queue = mesh.queue();
  const Axis& inner = a.columns_of(a_operation);
  if (triangle == Triangle::both && inner.ranks == 1 && b.rows_of(b_operation).ranks == 1 &&
      a.rows_of(a_operation).matches(c.rows) && b.columns_of(b_operation).matches(c.columns)) {
    return queue.gemm(a_operation, b_operation, alpha, a.local, b.local, beta, c.local);
  }
  if (beta == 0.0) {
    queue.fill(0, c, diagonals_of(triangle));
  } else if (beta != 1.0) {
    queue.add(beta, c.local, 0, c, diagonals_of(triangle));
  }
  if (alpha == 0.0 || c.empty()) return;

  const auto columns_of = [](const Matrix& x, Form form, Step step) {
    return form.transpose ? x.row_range(step.first, step.width)
                          : x.column_range(step.first, step.width);
  };
  const Form b_form = Form(b_operation).flipped();
  Panel left[] = {Panel(mesh), Panel(mesh)};
  Panel right[] = {Panel(mesh), Panel(mesh)};
  Stages stages;
  stages.prepare = [&](Step step) {
    left[step.slot].start(columns_of(a, a_operation, step), a_operation, c.rows);
    right[step.slot].start(columns_of(b, b_form, step), b_form, c.columns);
  };
  stages.receive = [&](Step step) {
    left[step.slot].finish();
    right[step.slot].finish();
  };
  stages.update_rest = [&](Step step, Step /*next*/) {
    const Product product{alpha, left[step.slot].local(), right[step.slot].local()};
    update(mesh, queue, product, c, triangle, 0, c.rows.size, c.columns.size);
  };
  const Axis& followed = inner.ranks > 1 ? inner : b.rows_of(b_operation);
  run_pipeline(mesh, cut_operand(mesh, followed, std::max(c.rows.size, c.columns.size)), stages);
}

}  // namespace corbel::cyclic
