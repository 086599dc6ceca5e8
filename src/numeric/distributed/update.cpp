// The Schur complement of a top front, as a sum of products of panels. Each panel travels once,
// while the one before is applied to all strips.
#include "dense/update.hpp"

#include "core/interruption.hpp"
#include "dense/partial.hpp"
#include "dense/pipeline.hpp"
#include "dense/transfer.hpp"
#include "numeric/distributed/elimination.hpp"

namespace corbel::distributed {
namespace {

using cyclic::as_is;
using cyclic::Mesh;
using cyclic::Number;
using cyclic::Panel;
using cyclic::Step;

/// No step parts a 2 x 2 pivot.
std::vector<Step> cut_pivots(Mesh& mesh, const Matrix& l, const Elimination& elimination) {
  std::vector<Step> steps;
  Index first = 0;
  for (const Step step : cut_operand(mesh, l.columns, l.rows.size)) {
    const Index end = step.end() + (elimination.starts_pair(step.end() - 1) ? 1 : 0);
    if (end > first) steps.push_back({first, end - first, static_cast<int>(steps.size() % 2)});
    first = end;
  }
  return steps;
}

/// The step's columns of L D.
Matrix times_pivots(Mesh& mesh, cyclic::Workspace& workspace, const Matrix& l,
                    const Elimination& elimination, Step step) {
  const Index width = step.width;
  const Matrix product = workspace.matrix(l.type(), l.rows, l.columns);
  std::vector<Number> d(Offset{width} * width);
  for (Index j = 0; j < width; ++j) {
    const Index k = step.first + j;
    d[j + j * width] = elimination.diagonal[k];
    if (!elimination.starts_pair(k)) continue;
    d[j + 1 + j * width] = elimination.subdiagonal[k];
    d[j + (j + 1) * width] = elimination.above(k);
  }
  multiply_by_pivots(mesh, l.local, d, width, product.local);
  return product;
}

}  // namespace

void update_rest(Mesh& mesh, Front& front, const Elimination& elimination) {
  const Index updates = front.order - front.summed;
  if (updates == 0 || elimination.eliminated == 0) return;
  const Matrix l = front.columns.matrix.part(front.summed, 0, updates, elimination.eliminated);
  const Axis across = front.layout.columns.from(front.summed);
  Panel left[] = {Panel(mesh), Panel(mesh)};
  Panel right[] = {Panel(mesh), Panel(mesh)};

  cyclic::Stages stages;
  stages.prepare = [&](Step step) {
    const Matrix columns = l.column_range(step.first, step.width);
    left[step.slot].start(columns, as_is, l.rows);
    if (front.symmetric) return right[step.slot].start(columns, as_is, across);
    right[step.slot].start(front.rows.matrix.row_range(step.first, step.width), cyclic::transposed,
                           across);
  };
  stages.receive = [&](Step step) {
    left[step.slot].finish();
    right[step.slot].finish();
  };
  stages.update_rest = [&](Step step, Step /*next*/) {
    Interruption::poll();
    cyclic::Workspace workspace(mesh);
    Matrix p = left[step.slot].matrix();
    if (!elimination.diagonal.empty()) p = times_pivots(mesh, workspace, p, elimination, step);
    for (const Piece& strip : front.rest) {
      const Matrix& c = strip.matrix;
      const cyclic::Product product{
          -1, p.row_range(strip.row - front.summed, c.rows.size).local,
          right[step.slot].rows(strip.column - front.summed, c.columns.size),
          elimination.is_hermitian() ? cyclic::adjoint : cyclic::transposed,
          elimination.method == Method::cholesky};
      update(mesh, mesh.queue(), product, c, front.symmetric ? Triangle::lower : Triangle::both, 0,
             c.rows.size, c.columns.size);
      if (front.site.is_host()) mesh.all().group().progress();
    }
  };
  run_pipeline(mesh, cut_pivots(mesh, l, elimination), stages);
}

}  // namespace corbel::distributed
