// Threshold pivoting after the fact: a block of columns is factored on a copy, and those are kept
// that come before the first with too large a multiplier. So a step takes a few messages, however
// many columns it has.
#include "dense/partial.hpp"

#include <numeric>

#include "dense/algorithms.hpp"

namespace corbel::cyclic {

Index eliminate_with_delays(Index candidates, Index widest,
                            const std::function<Index(Index, Index)>& attempt,
                            const std::function<void(Index, Index)>& exchange) {
  Index done = 0;
  Index width = widest;
  for (Index done_before = none; done > done_before;) {
    done_before = done;
    // The columns from `end` on have failed in this round.
    for (Index end = candidates; done < end;) {
      const Index offered = std::min(width, end - done);
      const Index taken = attempt(done, offered);
      done += taken;
      if (taken == 0 && --end > done) exchange(done, end);
      // Work beyond a failure is lost, so the steps narrow where failures are frequent.
      width = taken >= offered ? std::min(2 * width, widest) : std::max(width / 2, 1);
    }
  }
  return done;
}

std::vector<bool> bounded_columns(Mesh& mesh, const Matrix& l, Diagonals where, PivotRule rule) {
  Workspace workspace(mesh);
  const Block maxima = workspace.block(Type::real_double, l.local.columns);
  mesh.queue().column_maxima(l, where, maxima);
  std::vector<bool> bounded;
  for (const double x : download<double>(mesh.queue(), maxima))
    bounded.push_back(x * rule.threshold <= 1);
  return bounded;
}

void exchange_lines(Mesh& mesh, Side side, Index i, Index j, const Matrix& a) {
  std::vector<Index> sources(j + 1);
  std::iota(sources.begin(), sources.end(), 0);
  std::swap(sources[i], sources[j]);
  permute(mesh, side, sources, a);
}

}  // namespace corbel::cyclic
