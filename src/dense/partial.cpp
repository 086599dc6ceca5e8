// Threshold pivoting after the fact: a block of columns is factored on a copy, and those are kept
// that come before the first with too large a multiplier. So a step takes a few messages, however
// many columns it has.
#include "dense/partial.hpp"

#include <numeric>

#include "dense/algorithms.hpp"
#include "dense/transfer.hpp"
#include "dense/update.hpp"

namespace corbel::cyclic {

Index eliminate_with_delays(Mesh& mesh, Index candidates, Index widest,
                            const std::function<Index(Index, Index)>& attempt,
                            const std::function<void(Index, Index)>& exchange) {
  Queue& ahead = mesh.backend().panel_queue();
  ahead.wait_for(mesh.queue());
  Index done = 0;
  Index width = widest;
  for (Index done_before = none; done > done_before;) {
    done_before = done;
    // The columns from `end` on have failed in this round.
    for (Index end = candidates; done < end;) {
      const Index offered = std::min(width, end - done);
      const Index taken = attempt(done, offered);
      done += taken;
      if (taken == 0) {
        if (--end > done) exchange(done, end);
        ahead.wait_for(mesh.queue());
      }
      // Work beyond a failure is lost, so the steps narrow where failures are frequent.
      width = taken >= offered ? std::min(2 * width, widest) : std::max(width / 2, 1);
    }
  }
  return done;
}

void update_ahead(Mesh& mesh, const Matrix& p, Operation operation, const Matrix& q,
                  const Matrix& c, Triangle triangle, Index ahead) {
  if (c.empty()) return;
  Queue& queue = mesh.queue();
  Workspace workspace(mesh);
  const Axis inner = Axis::whole(p.columns.size);
  const auto beside = [&](const Matrix& factor, Form form, const Axis& lines) {
    if (!form.transpose && !form.conjugate && factor.columns.ranks == 1 &&
        factor.rows.matches(lines)) {
      return factor;
    }
    const Matrix copy = workspace.matrix(c.type(), lines, inner);
    redistribute(mesh, queue, factor, copy, form);
    return copy;
  };
  const Matrix left = beside(p, as_is, c.rows);
  const Matrix right = beside(q, Form(operation).flipped(), c.columns);
  const auto subtract = [&](Index first, Index count) {
    const Index top = triangle == Triangle::lower ? first : 0;
    const Matrix part = c.part(top, first, c.rows.size - top, count);
    const Product product{-1, left.from(top, 0).local, right.from(first, 0).local};
    update(mesh, queue, product, part, triangle, 0, part.rows.size, count);
  };
  ahead = std::min(ahead, c.columns.size);
  if (ahead > 0) {
    subtract(0, ahead);
    mesh.backend().panel_queue().wait_for(queue);
  }
  subtract(ahead, c.columns.size - ahead);
}

std::vector<bool> bounded_columns(Mesh& mesh, Queue& queue, const Matrix& l, Diagonals where,
                                  PivotRule rule) {
  Workspace workspace(mesh, queue);
  const Block maxima = workspace.block(Type::real_double, l.local.columns);
  queue.column_maxima(l, where, maxima);
  std::vector<bool> bounded;
  for (const double x : download<double>(queue, maxima)) bounded.push_back(x * rule.threshold <= 1);
  return bounded;
}

void exchange_lines(Mesh& mesh, Side side, Index i, Index j, const Matrix& a) {
  std::vector<Index> sources(j + 1);
  std::iota(sources.begin(), sources.end(), 0);
  std::swap(sources[i], sources[j]);
  permute(mesh, side, sources, a);
}

}  // namespace corbel::cyclic
