// Householder QR, and products with its Q. Each step's reflectors act together, as I - V T Vᴴ.
#include "dense/algorithms.hpp"
#include "dense/pipeline.hpp"
#include "dense/tall_panel.hpp"
#include "dense/transfer.hpp"

namespace corbel::cyclic {
namespace {

/// I - V T Vᴴ, made on the panel queue.
class BlockReflector {
 public:
  explicit BlockReflector(Mesh& mesh) : mesh_(mesh), v_(mesh) {}

  /// `lines` are the rows or columns that it will act on.
  void start(const Matrix& panel, const Axis& lines) { v_.start(panel, as_is, lines); }

  // T = (I + D S)⁻¹ D, where D = diag(tau) and S is the strict upper triangle of Vᴴ V. This form
  // divides by nothing, so it holds where tau is 0.
  void finish(Block tau) {
    Queue& queue = mesh_.backend().panel_queue();
    v_.finish();
    const Matrix& v = v_.matrix();
    const Matrix top = v.row_range(0, tau.rows);
    queue.fill(0, top, Diagonals::strictly_upper());
    queue.fill(1, top, Diagonals::main());

    workspace_.emplace(mesh_, queue);
    t_ = workspace_->block(tau.type, tau.rows, tau.rows);
    Workspace scratch(mesh_, queue);
    const Block gram = scratch.block(tau.type, tau.rows, tau.rows);
    queue.clear(gram);
    queue.herk(Triangle::upper, adjoint, 1, v.local, gram);
    mesh_.team(v.rows).sum(queue, gram);
    queue.scale(Side::left, tau, gram);
    queue.clear(t_);
    queue.copy(tau.shaped(1, tau.rows), t_.diagonal());
    queue.trsm(Side::left, Triangle::upper, as_is, Diagonal::unit, gram, t_);
  }

  /// C = op(H) C or C op(H).
  void apply(Queue& queue, Side side, Operation operation, const Matrix& c) const {
    const bool left = side == Side::left;
    const Block v = v_.local();
    const Index others = left ? c.local.columns : c.local.rows;
    Workspace workspace(mesh_, queue);
    // W is Cᴴ V on the left, and C V on the right.
    const Block w = workspace.block(c.type(), others, t_.rows);
    queue.gemm(left ? adjoint : as_is, as_is, 1, c.local, v, 0, w);
    mesh_.team(v_.matrix().rows).sum(queue, w);
    if (c.local.empty()) return;
    const Block wt = workspace.block(c.type(), others, t_.rows);
    queue.gemm(as_is, left == (operation == as_is) ? adjoint : as_is, 1, w, t_, 0, wt);
    queue.gemm(as_is, adjoint, -1, left ? v : wt, left ? wt : v, 1, c.local);
  }

 private:
  Mesh& mesh_;
  Panel v_;
  std::optional<Workspace> workspace_;
  Block t_;
};

Matrix panel_of(const Matrix& a, Step step) {
  return a.from(step.first, step.first).column_range(0, step.width);
}

void factor(Mesh& mesh, const Matrix& a, Block tau) {
  Queue& ahead = mesh.backend().panel_queue();
  BlockReflector reflectors[] = {BlockReflector(mesh), BlockReflector(mesh)};
  comm::Request tau_arrives;
  const auto apply = [&](Queue& queue, Step step, Index first, Index end) {
    reflectors[step.slot].apply(queue, Side::left, adjoint,
                                a.from(step.first, first).column_range(0, end - first));
  };

  Stages stages;
  stages.prepare = [&](Step step) {
    const Matrix panel = panel_of(a, step);
    const Block scalars = tau.row_range(step.first, step.width);
    if (!factor_by_products(mesh, panel, scalars)) {
      on_gathered(mesh, ahead, panel, [&](Block whole) { ahead.geqrf(whole, scalars); });
    }
    tau_arrives = mesh.all().start_broadcast(ahead, scalars, first_owner(panel));
    reflectors[step.slot].start(panel, panel.rows);
  };
  stages.receive = [&](Step step) {
    tau_arrives.wait();
    reflectors[step.slot].finish(tau.row_range(step.first, step.width));
  };
  stages.update_next = [&](Step step, Step next) { apply(ahead, step, next.first, next.end()); };
  stages.update_rest = [&](Step step, Step next) {
    apply(mesh.queue(), step, next.end(), a.columns.size);
  };
  const Index count = std::min(a.rows.size, a.columns.size);
  run_pipeline(mesh, cut(count, gathered_width(mesh, a), {a.columns}), stages);
}

/// Calls `use` on the main queue with each block of the reflectors in A, for acting on `lines`.
void for_each_block(Mesh& mesh, const Matrix& a, Block tau, const Axis& lines, Direction direction,
                    const std::function<void(Step, const BlockReflector&)>& use) {
  BlockReflector reflectors[] = {BlockReflector(mesh), BlockReflector(mesh)};
  Stages stages;
  stages.prepare = [&](Step step) {
    reflectors[step.slot].start(panel_of(a, step), lines.from(step.first));
  };
  stages.receive = [&](Step step) {
    reflectors[step.slot].finish(tau.row_range(step.first, step.width));
  };
  stages.update_rest = [&](Step step, Step /*next*/) { use(step, reflectors[step.slot]); };
  run_pipeline(mesh, cut_operand(mesh, a.columns, a.rows.size, direction), stages);
}

}  // namespace

void geqrf(Mesh& mesh, const Matrix& a, Block tau) {
  in_wide_blocks(mesh, a, Diagonals::all(), [&](const Matrix& work) { factor(mesh, work, tau); });
}

void ormqr(Mesh& mesh, Side side, Operation operation, const Matrix& a, Block tau,
           const Matrix& c) {
  if (c.empty()) return;
  const bool left = side == Side::left;
  const Direction direction =
      left == (operation == as_is) ? Direction::backward : Direction::forward;
  for_each_block(mesh, a, tau, left ? c.rows : c.columns, direction,
                 [&](Step step, const BlockReflector& h) {
                   h.apply(mesh.queue(), side, operation,
                           left ? c.from(step.first, 0) : c.from(0, step.first));
                 });
}

// Q is applied to the identity, last block first. A block leaves the columns before it alone, so
// they can keep their reflectors until their turn.
void orgqr(Mesh& mesh, const Matrix& a, Block tau) {
  const auto make_identity = [&](Index first, Index count) {
    const Matrix columns = a.column_range(first, count);
    mesh.queue().clear(columns.local);
    mesh.queue().fill(1, columns, Diagonals::main().seen_from(0, first));
  };
  make_identity(tau.rows, a.columns.size - tau.rows);
  for_each_block(mesh, a.column_range(0, tau.rows), tau, a.rows, Direction::backward,
                 [&](Step step, const BlockReflector& h) {
                   make_identity(step.first, step.width);
                   h.apply(mesh.queue(), Side::left, as_is, a.from(step.first, step.first));
                 });
}

}  // namespace corbel::cyclic
