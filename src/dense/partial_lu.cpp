// Partial LU. Pivots are the largest of the fully summed rows, and must bound the other rows too.
#include <cmath>
#include <numeric>

#include "dense/algorithms.hpp"
#include "dense/partial.hpp"
#include "dense/pipeline.hpp"

namespace corbel::cyclic {
namespace {

/// Factors a whole panel with pivots from its first `summed` rows. Returns the row that ends up in
/// each of those, and then the number of leading columns that obey the rule.
std::vector<Index> try_panel(Mesh& mesh, Block panel, Index summed, PivotRule rule) {
  Queue& queue = mesh.queue();
  Workspace workspace(mesh);
  const Block pivots = workspace.block(Type::index, panel.columns);
  queue.getrf(panel.row_range(0, summed), pivots);
  const std::vector<Number> diagonal = download_numbers(queue, panel.diagonal());
  const auto usable = static_cast<Index>(
      std::find_if(
          diagonal.begin(), diagonal.end(),
          [&](Number x) { return !(std::abs(x) > rule.tiny && std::isfinite(std::abs(x))); }) -
      diagonal.begin());
  queue.trsm(Side::right, Triangle::upper, as_is, Diagonal::stored,
             panel.part(0, 0, usable, usable), panel.part(summed, 0, panel.rows - summed, usable));
  const std::vector<bool> bounded =
      bounded_columns(mesh, {panel.column_range(0, usable)}, Diagonals::strictly_lower(), rule);

  std::vector<Index> verdict = sources_after(download<Index>(queue, pivots), 1, summed);
  verdict.push_back(
      static_cast<Index>(std::find(bounded.begin(), bounded.end(), false) - bounded.begin()));
  return verdict;
}

}  // namespace

PartialLu partial_lu(Mesh& mesh, const Matrix& a, Index candidates, PivotRule rule) {
  PartialLu result{0, std::vector<Index>(candidates), {}};
  std::iota(result.rows.begin(), result.rows.end(), 0);
  result.columns = result.rows;

  const auto attempt = [&](Index k, Index width) {
    const Matrix rest = a.from(k, k);
    const Index summed = candidates - k;
    Workspace workspace(mesh);
    const Matrix trial =
        workspace.matrix(a.type(), rest.rows.gathered_at(rest.rows.source),
                         rest.columns.part(0, width).gathered_at(rest.columns.source));
    redistribute(mesh, rest.column_range(0, width), trial);
    std::vector<Index> sources(summed + 1);
    if (!trial.local.empty()) sources = try_panel(mesh, trial.local, summed, rule);
    mesh.all().group().broadcast(sources.data(), sources.size(), first_owner(trial));
    const Index taken = sources.back();
    sources.pop_back();
    if (taken == 0) return taken;

    // The exchanges of the rejected columns are made too, since the copy has had them.
    permute(mesh, Side::left, sources, a.from(k, 0));
    reorder(std::span(result.rows).subspan(k), sources);
    redistribute(mesh, trial.column_range(0, taken), rest.column_range(0, taken));
    const Index others = rest.rows.size - taken;
    const Matrix u = rest.part(0, taken, taken, others);
    trsm(mesh, Side::left, Triangle::lower, as_is, Diagonal::unit, rest.part(0, 0, taken, taken),
         u);
    gemm(mesh, as_is, as_is, -1, rest.part(taken, 0, others, taken), u, 1, rest.from(taken, taken));
    return taken;
  };
  result.eliminated =
      eliminate_with_delays(candidates, gathered_width(mesh, a), attempt, [&](Index i, Index j) {
        exchange_lines(mesh, Side::right, i, j, a);
        std::swap(result.columns[i], result.columns[j]);
      });
  return result;
}

}  // namespace corbel::cyclic
