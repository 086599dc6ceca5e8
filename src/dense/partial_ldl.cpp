// Partial LDLᵀ or LDLᴴ. Pivots are sought in a diagonal block, which every rank factors. A column
// that fails there is tried once more, with the candidate that holds its largest entry.
#include <numeric>

#include "dense/algorithms.hpp"
#include "dense/partial.hpp"
#include "dense/pivot_block.hpp"
#include "dense/transfer.hpp"

namespace corbel::cyclic {
namespace {

/// Complete pivoting takes the host about a millisecond at this size, and eight at twice that.
constexpr Index widest_pivot_block = 64;

class SymmetricElimination {
 public:
  SymmetricElimination(Mesh& mesh, Operation symmetry, const Matrix& a, Index candidates,
                       PivotRule rule)
      : mesh_(mesh), symmetry_(symmetry), a_(a), candidates_(candidates), rule_(rule) {
    result_.order.resize(candidates);
    std::iota(result_.order.begin(), result_.order.end(), 0);
  }

  PartialLdl run() {
    result_.eliminated = eliminate_with_delays(
        mesh_, candidates_, widest(), [&](Index k, Index width) { return attempt(k, width); },
        [&](Index i, Index j) { exchange(i, j); });
    return result_;
  }

 private:
  [[nodiscard]] Index widest() const {
    return std::min(widest_pivot_block, mesh_.backend().tuning(a_.rows.size).panel);
  }

  Index attempt(Index k, Index width) {
    Index taken = try_block(k, width);
    if (taken == 0 && width > 1) taken = try_block(k, 1);
    if (taken > 0 || k + 1 == candidates_) return taken;

    const std::vector<Number> column = on_every_host(a_.part(k + 1, k, candidates_ - k - 1, 1));
    const auto largest = std::max_element(
        column.begin(), column.end(), [](Number x, Number y) { return std::abs(x) < std::abs(y); });
    if (std::abs(*largest) <= rule_.tiny) return 0;
    const Index partner = k + 1 + static_cast<Index>(largest - column.begin());
    exchange(k + 1, partner);
    mesh_.backend().panel_queue().wait_for(mesh_.queue());
    taken = try_block(k, 2);
    if (taken == 0) exchange(k + 1, partner);
    return taken;
  }

  std::vector<Number> on_every_host(const Matrix& part) {
    Queue& queue = mesh_.backend().panel_queue();
    Workspace workspace(mesh_, queue);
    const Block whole = workspace.block(a_.type(), part.rows.size, part.columns.size);
    redistribute(mesh_, queue, part, {whole});
    return download_numbers(queue, whole);
  }

  /// Eliminates as many pivots of a diagonal block as obey the rule. If none does, A is unchanged.
  Index try_block(Index k, Index width) {
    Queue& queue = mesh_.queue();
    const Matrix rest = a_.from(k, k);
    const Matrix panel = rest.column_range(0, width);
    const PivotBlock block =
        factor_pivot_block(on_every_host(panel.row_range(0, width)), width, symmetry_, rule_.tiny);
    Workspace workspace(mesh_);
    const auto uploaded = [&](const std::vector<Number>& values) {
      const Block copy = workspace.block(a_.type(), width, width);
      upload_numbers(queue, values, copy);
      return copy;
    };

    // Below the block, L = A op(L₁₁)⁻¹ D⁻¹.
    const Index rank = block.rank;
    const Block corner = uploaded(block.l);
    const Matrix w = workspace.matrix(a_.type(), rest.rows, Axis::whole(width));
    const Matrix l = workspace.matrix(a_.type(), rest.rows, Axis::whole(rank));
    const Matrix w_below = w.from(width, 0);
    redistribute(mesh_, panel.from(width, 0), w_below);
    permute(mesh_, Side::right, block.order, w_below);
    const Block solved = w_below.local.column_range(0, rank);
    queue.trsm(Side::right, Triangle::lower, symmetry_, Diagonal::unit,
               corner.part(0, 0, rank, rank), solved);
    multiply_by_pivots(mesh_, solved, block.d_inverse, width, l.from(width, 0).local);
    redistribute(mesh_, {corner.column_range(0, rank)}, l.row_range(0, width));
    const Index taken =
        agree_on_pivots(block, bounded_columns(mesh_, queue, l, Diagonals::all(), rule_));
    if (taken == 0) return 0;

    permute(mesh_, Side::left, block.order, a_.part(k, 0, width, k));
    permute(mesh_, Side::right, block.order, panel.from(width, 0));
    redistribute(mesh_, {uploaded(block.reordered)}, panel.row_range(0, width));
    redistribute(mesh_, l.column_range(0, taken), panel.column_range(0, taken));
    record(k, block, taken);

    const Matrix multipliers = l.from(taken, 0).column_range(0, taken);
    const Matrix scaled = w.from(taken, 0).column_range(0, taken);
    multiply_by_pivots(mesh_, multipliers.local, block.d, width, scaled.local);
    const Matrix trailing = rest.from(taken, taken);
    update_ahead(mesh_, scaled, symmetry_, multipliers.row_range(0, trailing.columns.size),
                 trailing, Triangle::lower, std::min(widest(), candidates_ - k - taken));
    return taken;
  }

  /// The leading columns that are bounded on every rank, without half a pair.
  Index agree_on_pivots(const PivotBlock& block, const std::vector<bool>& bounded) {
    auto taken =
        static_cast<Index>(std::find(bounded.begin(), bounded.end(), false) - bounded.begin());
    mesh_.all().group().all_reduce(&taken, 1, [](Index x, Index y) { return std::min(x, y); });
    return taken > 0 && block.starts_pair(taken - 1) ? taken - 1 : taken;
  }

  void record(Index k, const PivotBlock& block, Index taken) {
    reorder(std::span(result_.order).subspan(k, block.size), block.order);
    for (Index j = 0; j < taken; ++j) {
      result_.diagonal.push_back(block.d[block.at(j, j)]);
      result_.subdiagonal.push_back(block.starts_pair(j) ? block.d[block.at(j + 1, j)] : 0);
    }
  }

  // The entries between i and j cross the diagonal. So they are first mirrored above it, where
  // plain exchanges of rows and columns find them.
  void exchange(Index i, Index j) {
    if (i == j) return;
    redistribute(mesh_, a_.part(i + 1, i, j - i, 1), a_.part(i, i + 1, 1, j - i), symmetry_);
    redistribute(mesh_, a_.part(j, i + 1, 1, j - i - 1), a_.part(i + 1, j, j - i - 1, 1),
                 symmetry_);
    exchange_lines(mesh_, Side::left, i, j, a_.column_range(0, j + 1));
    exchange_lines(mesh_, Side::right, i, j, a_.from(i, 0));
    std::swap(result_.order[i], result_.order[j]);
  }

  Mesh& mesh_;
  Operation symmetry_;
  Matrix a_;
  Index candidates_;
  PivotRule rule_;
  PartialLdl result_;
};

}  // namespace

void multiply_by_pivots(Mesh& mesh, Block a, const std::vector<Number>& d, Index size, Block b) {
  if (b.empty()) return;
  Queue& queue = mesh.queue();
  std::vector<Number> diagonal(a.columns);
  bool has_pairs = false;
  for (Index j = 0; j < a.columns; ++j) {
    diagonal[j] = d[j + j * size];
    has_pairs = has_pairs || (j > 0 && d[j + (j - 1) * size] != 0.0);
  }
  Workspace workspace(mesh);
  const Block pivots =
      has_pairs ? workspace.block(a.type, size, size) : workspace.block(a.type, a.columns);
  upload_numbers(queue, has_pairs ? d : diagonal, pivots);
  if (has_pairs)
    return queue.gemm(as_is, as_is, 1, a, pivots.part(0, 0, a.columns, a.columns), 0, b);
  queue.copy(a, b);
  queue.scale(Side::right, pivots, b);
}

PartialLdl partial_ldl(Mesh& mesh, Operation symmetry, const Matrix& a, Index candidates,
                       PivotRule rule) {
  return SymmetricElimination(mesh, symmetry, a, candidates, rule).run();
}

}  // namespace corbel::cyclic
