// Cholesky's method, right-looking. The upper form works on L = Uᴴ in its panels.
#include "dense/algorithms.hpp"
#include "dense/pipeline.hpp"
#include "dense/transfer.hpp"
#include "dense/update.hpp"

namespace corbel::cyclic {
namespace {

/// Factors a diagonal block, and divides it into the rest of its block column or row.
void factor_panel(Mesh& mesh, Triangle triangle, const Matrix& corner, const Matrix& rest,
                  Block info) {
  const bool lower = triangle == Triangle::lower;
  const Axis& along = lower ? corner.rows : corner.columns;
  if (!(lower ? corner.columns : corner.rows).owns(0)) return;
  Queue& queue = mesh.backend().panel_queue();
  Workspace workspace(mesh, queue);
  const Block factor = workspace.block(corner.type(), along.size, along.size);
  if (along.owns(0)) {
    // On a copy, because cuSOLVER may write in the other triangle.
    queue.copy(corner.local, factor);
    queue.potrf(triangle, factor, info);
    queue.add(1, factor, 0, corner, diagonals_of(triangle));
  }
  if (rest.empty()) return;
  mesh.team(along).broadcast(queue, factor, along.source);
  queue.trsm(lower ? Side::right : Side::left, triangle, adjoint, Diagonal::stored, factor,
             rest.local);
}

Index eliminate(Mesh& mesh, Triangle triangle, const Matrix& a, Index count) {
  const Index n = a.rows.size;
  const Index width = a.columns.size;
  const bool lower = triangle == Triangle::lower;
  const std::vector<Step> steps = cut(count, mesh.backend().tuning(n).panel, {a.rows, a.columns});
  Workspace workspace(mesh);
  // Each step's `info`, at its first column. It is read at the end, so that the host never waits.
  const Block infos = workspace.block(Type::index, count);
  mesh.queue().clear(infos);

  const bool one_panel = a.rows.matches(a.columns);
  // On one grid row every rank gets the whole panel, and takes its columns' part from that.
  const bool has_whole_panel = a.rows.ranks == 1;
  Panel by_rows[] = {Panel(mesh), Panel(mesh)};
  Panel by_columns[] = {Panel(mesh), Panel(mesh)};
  const auto subtract = [&](Queue& queue, Step step, Index first, Index rows, Index columns) {
    const Block p = by_rows[step.slot].local();
    const Product product{-1, p, one_panel ? p : by_columns[step.slot].local(), adjoint, true};
    update(mesh, queue, product, a.from(step.end(), step.end()), triangle, first, rows, columns);
  };

  Stages stages;
  stages.prepare = [&](Step step) {
    const Index k = step.first;
    const Index end = step.end();
    const Matrix rest =
        lower ? a.part(end, k, n - end, step.width) : a.part(k, end, step.width, n - end);
    factor_panel(mesh, triangle, a.part(k, k, step.width, step.width), rest, infos.row_range(k, 1));
    const Operation form = lower ? as_is : adjoint;
    by_rows[step.slot].start_from_final(rest, form, a.rows.from(end));
    if (one_panel || has_whole_panel) return;
    by_columns[step.slot].start(lower ? rest.row_range(0, width - end) : rest, form,
                                a.columns.from(end));
  };
  stages.receive = [&](Step step) {
    by_rows[step.slot].finish();
    if (has_whole_panel && !one_panel) {
      const Axis columns = a.columns.from(step.end());
      by_columns[step.slot].start(by_rows[step.slot].matrix().row_range(0, columns.size), as_is,
                                  columns);
    }
    by_columns[step.slot].finish();
  };
  stages.update_next = [&](Step step, Step next) {
    const Index length = n - next.first;
    subtract(mesh.backend().panel_queue(), step, 0, lower ? length : next.width,
             lower ? next.width : length);
  };
  // Some MPIs move a message only while both ends call them. So a row of CPUs meets for the next
  // panel as soon as it is factored, which is about when the others have updated a block each.
  const bool meets_early =
      lower && has_whole_panel && !one_panel && !mesh.backend().is_asynchronous();
  stages.update_rest = [&](Step step, Step next) {
    Index done = next.width;
    const auto update_columns = [&](Index columns) {
      subtract(mesh.queue(), step, done, n - step.end() - done, columns);
      done += columns;
    };
    if (meets_early && next.width > 0) {
      const Offset blocks = a.columns.owns(next.first) ? 0 : a.columns.ranks - 1;
      update_columns(static_cast<Index>(std::min<Offset>(blocks * next.width, width - next.end())));
      by_rows[next.slot].finish();
    }
    update_columns(width - step.end() - done);
  };
  run_pipeline(mesh, steps, stages);

  const std::vector<Index> found = download<Index>(mesh.queue(), infos);
  Index failed = count;
  for (const Step step : steps) {
    if (found[step.first] > 0) failed = std::min(failed, step.first + found[step.first] - 1);
  }
  // Not every LAPACK stops at a NaN, which overflow in an indefinite matrix can produce.
  const std::vector<Number> diagonal = diagonal_of(mesh, a.part(0, 0, count, count));
  for (Index i = 0; i < failed; ++i) {
    if (!(diagonal[i].real() > 0)) failed = i;
  }
  mesh.all().group().all_reduce(&failed, 1, [](Index x, Index y) { return std::min(x, y); });
  return failed == count ? 0 : failed + 1;
}

}  // namespace

Index potrf(Mesh& mesh, Triangle triangle, const Matrix& a, Index count) {
  Index info = 0;
  in_wide_blocks(mesh, a, diagonals_of(triangle),
                 [&](const Matrix& work) { info = eliminate(mesh, triangle, work, count); });
  return info;
}

}  // namespace corbel::cyclic
