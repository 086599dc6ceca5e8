// Partial LU. Pivots are the largest of the fully summed rows, and must bound the other rows too.
#include <cmath>
#include <numeric>

#include "dense/algorithms.hpp"
#include "dense/partial.hpp"
#include "dense/pipeline.hpp"
#include "dense/transfer.hpp"

namespace corbel::cyclic {
namespace {

/// Factors a whole panel with pivots from its first `summed` rows. Returns the row that ends up in
/// each of those, and then the number of leading columns that obey the rule.
std::vector<Index> try_panel(Mesh& mesh, Block panel, Index summed, PivotRule rule) {
  Queue& queue = mesh.backend().panel_queue();
  Workspace workspace(mesh, queue);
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
  const std::vector<bool> bounded = bounded_columns(mesh, queue, {panel.column_range(0, usable)},
                                                    Diagonals::strictly_lower(), rule);

  std::vector<Index> verdict = sources_after(download<Index>(queue, pivots), 1, summed);
  verdict.push_back(
      static_cast<Index>(std::find(bounded.begin(), bounded.end(), false) - bounded.begin()));
  return verdict;
}

/// How many of the pivots in `corner`, from the first, obey the rule in their rows of U. `rows` are
/// those rows of the front, before their elimination.
Index bounded_rows(Mesh& mesh, const Matrix& corner, std::span<const Matrix> rows, PivotRule rule) {
  Queue& queue = mesh.queue();
  const Index count = corner.rows.size;
  Workspace workspace(mesh);
  const Block whole = workspace.block(corner.type(), count, count);
  redistribute(mesh, corner, {whole});
  const Block maxima = workspace.block(Type::real_double, count);
  std::vector<double> largest(count);
  for (const Matrix& part : rows) {
    const Matrix u = workspace.matrix(corner.type(), part.columns, Axis::whole(count));
    redistribute(mesh, part, u, transposed);
    queue.trsm(Side::right, Triangle::lower, transposed, Diagonal::unit, whole, u.local);
    queue.column_maxima(u, Diagonals::all(), maxima);
    const std::vector<double> found = download<double>(queue, maxima);
    for (Index i = 0; i < count; ++i) largest[i] = std::max(largest[i], found[i]);
  }
  mesh.all().group().all_reduce(largest.data(), largest.size(),
                                [](double x, double y) { return std::max(x, y); });
  const std::vector<Number> pivots = download_numbers(queue, whole.diagonal());
  Index bounded = 0;
  while (bounded < count && largest[bounded] * rule.threshold <= std::abs(pivots[bounded]))
    ++bounded;
  return bounded;
}

}  // namespace

PartialLu partial_lu(Mesh& mesh, const Matrix& a, Index candidates, PivotRule rule,
                     const Matrix& beside) {
  PartialLu result{0, std::vector<Index>(candidates), {}};
  std::iota(result.rows.begin(), result.rows.end(), 0);
  result.columns = result.rows;
  Queue& ahead = mesh.backend().panel_queue();
  const Index widest = gathered_width(mesh, a);

  const auto attempt = [&](Index k, Index width) {
    const Matrix rest = a.from(k, k);
    const Index summed = candidates - k;
    Workspace workspace(mesh, ahead);
    const Matrix trial =
        workspace.matrix(a.type(), rest.rows.gathered_at(rest.rows.source),
                         rest.columns.part(0, width).gathered_at(rest.columns.source));
    redistribute(mesh, ahead, rest.column_range(0, width), trial);
    std::vector<Index> sources(summed + 1);
    if (!trial.local.empty()) sources = try_panel(mesh, trial.local, summed, rule);
    mesh.all().group().broadcast(sources.data(), sources.size(), first_owner(trial));
    mesh.queue().wait_for(ahead);
    Index taken = sources.back();
    sources.pop_back();
    if (taken == 0) return taken;

    // The exchanges of the rejected columns are made too, since the copy has had them.
    permute(mesh, Side::left, sources, a.from(k, 0));
    if (!beside.empty()) permute(mesh, Side::left, sources, beside.from(k, 0));
    reorder(std::span(result.rows).subspan(k), sources);
    if (rule.rook) {
      std::vector<Matrix> rows{rest.row_range(0, taken)};
      if (!beside.empty()) rows.push_back(beside.row_range(k, taken));
      taken = bounded_rows(mesh, trial.part(0, 0, taken, taken), rows, rule);
      if (taken == 0) return taken;
    }

    redistribute(mesh, trial.column_range(0, taken), rest.column_range(0, taken));
    const Matrix near = rest.from(0, taken);
    const Matrix far = beside.empty() ? near.column_range(0, 0) : beside.from(k, 0);
    for (const Matrix& columns : {near, far}) {
      trsm(mesh, Side::left, Triangle::lower, as_is, Diagonal::unit, rest.part(0, 0, taken, taken),
           columns.row_range(0, taken));
    }
    const auto eliminate_in = [&](const Matrix& columns, Index next_width) {
      const Matrix below = columns.from(taken, 0);
      update_ahead(mesh, rest.part(taken, 0, below.rows.size, taken), as_is,
                   columns.row_range(0, taken), below, Triangle::both, next_width);
    };
    eliminate_in(near, std::min(widest, summed - taken));
    eliminate_in(far, 0);
    return taken;
  };
  result.eliminated =
      eliminate_with_delays(mesh, candidates, widest, attempt, [&](Index i, Index j) {
        exchange_lines(mesh, Side::right, i, j, a);
        std::swap(result.columns[i], result.columns[j]);
      });
  return result;
}

}  // namespace corbel::cyclic
