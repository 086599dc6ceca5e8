// Triangular solves by blocks. A solve on the right is one on the left with Bᵀ, so both are written
// as N X = B, where a "line" is a row of B on the left and a column on the right.
#include "dense/algorithms.hpp"
#include "dense/pipeline.hpp"
#include "dense/transfer.hpp"

namespace corbel::cyclic {
namespace {

/// N is `form` of A, and is lower triangular if `forward`.
void substitute(Mesh& mesh, Side side, Form form, bool forward, Diagonal diagonal, const Matrix& a,
                const Matrix& b) {
  const bool left = side == Side::left;
  const Axis& lines = left ? b.rows : b.columns;
  const Index n = lines.size;
  Queue& ahead = mesh.backend().panel_queue();
  const auto lines_of_b = [&](Index first, Index count) {
    return left ? b.row_range(first, count) : b.column_range(first, count);
  };
  // A step's columns of N are zero outside the rows from `top` to `bottom`.
  const auto top = [&](Step step) { return forward ? step.first : 0; };
  const auto bottom = [&](Step step) { return forward ? n : step.end(); };

  Panel columns[] = {Panel(mesh), Panel(mesh)};
  Panel solved[] = {Panel(mesh), Panel(mesh)};
  const auto subtract = [&](Queue& queue, Step step, Index first, Index end) {
    const Block factor = columns[step.slot].rows(first - top(step), end - first);
    const Block x = solved[step.slot].local();
    queue.gemm(as_is, transposed, -1, left ? factor : x, left ? x : factor, 1,
               lines_of_b(first, end - first).local);
  };

  Stages stages;
  stages.prepare = [&](Step step) {
    const Index height = bottom(step) - top(step);
    Panel& panel = columns[step.slot];
    panel.start(form.transpose ? a.part(step.first, top(step), step.width, height)
                               : a.part(top(step), step.first, height, step.width),
                form, lines.part(top(step), height));
    panel.finish();
    const Matrix x = lines_of_b(step.first, step.width);
    ahead.trsm(side, forward ? Triangle::lower : Triangle::upper, left ? as_is : transposed,
               diagonal, panel.rows(step.first - top(step), step.width), x.local);
    solved[step.slot].start(x, left ? transposed : as_is, left ? b.columns : b.rows);
  };
  stages.receive = [&](Step step) { solved[step.slot].finish(); };
  stages.update_next = [&](Step step, Step next) { subtract(ahead, step, next.first, next.end()); };
  stages.update_rest = [&](Step step, Step next) {
    if (next.width > 0)
      subtract(mesh.queue(), step, forward ? next.end() : 0, forward ? n : next.first);
  };
  const Direction direction = forward ? Direction::forward : Direction::backward;
  run_pipeline(mesh, cut(n, mesh.backend().tuning(n).panel, {lines}, direction), stages);
}

}  // namespace

void trsm(Mesh& mesh, Side side, Triangle triangle, Operation operation, Diagonal diagonal,
          const Matrix& a, const Matrix& b) {
  if (b.empty()) return;
  const bool left = side == Side::left;
  if (a.rows.ranks == 1 && a.columns.ranks == 1 && (left ? b.rows : b.columns).ranks == 1) {
    return mesh.queue().trsm(side, triangle, operation, diagonal, a.local, b.local);
  }
  const Form form = left ? Form(operation) : Form(operation).flipped();
  const bool forward = (triangle == Triangle::lower) != form.transpose;
  in_wide_blocks(mesh, b, Diagonals::all(),
                 [&](const Matrix& x) { substitute(mesh, side, form, forward, diagonal, a, x); });
}

}  // namespace corbel::cyclic
