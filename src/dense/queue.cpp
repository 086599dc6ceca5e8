#include "dense/queue.hpp"

namespace corbel::cyclic {
namespace {

/// Multiply-adds in the LU factorization of a tall block.
double elimination_work(Block a) {
  const double n = a.columns;
  return n * n * (a.rows - n / 3) / 2;
}

}  // namespace

void Queue::gemm(Operation a_operation, Operation b_operation, Number alpha, Block a, Block b,
                 Number beta, Block c) {
  if (c.empty()) return;
  const Index depth = a_operation == as_is ? a.columns : a.rows;
  if (depth == 0 || alpha == 0.0) {
    if (beta == 0.0) return clear(c);
    if (beta != 1.0) add(beta, c, 0, {c});
    return;
  }
  count(c.type, static_cast<double>(c.size()) * depth);
  run_gemm(a_operation, b_operation, alpha, a, b, beta, c);
}

void Queue::herk(Triangle triangle, Operation operation, double alpha, Block a, Block c) {
  if (a.empty()) return;
  count(c.type, static_cast<double>(a.size()) * c.rows / 2);
  // The real routine does not know the adjoint by that name everywhere.
  run_herk(triangle, operation == adjoint && !is_complex_type(c.type) ? transposed : operation,
           alpha, a, c);
}

void Queue::trsm(Side side, Triangle triangle, Operation operation, Diagonal diagonal, Block a,
                 Block b) {
  if (b.empty()) return;
  count(b.type, static_cast<double>(b.size()) * a.rows / 2);
  run_trsm(side, triangle, operation, diagonal, a, b);
}

void Queue::potrf(Triangle triangle, Block a, Block info) {
  if (a.empty()) return clear(info);
  count(a.type, elimination_work(a) / 2);
  run_potrf(triangle, a, info);
}

void Queue::getrf(Block a, Block pivots) {
  if (a.empty()) return;
  count(a.type, elimination_work(a));
  run_getrf(a, pivots);
}

void Queue::getrf_unpivoted(Block a) { getrf(a, {}); }

void Queue::getrf_shifted(Block a, Block signs) {
  const Index leaf = leaf_order(size_of(a.type));
  for (Index first = 0; first < a.rows; first += leaf) {
    const Index width = std::min(leaf, a.rows - first);
    const Index end = first + width;
    const Index rest = a.rows - end;
    const Block corner = a.part(first, first, width, width);
    const Block l = a.part(end, first, rest, width);
    const Block u = a.part(first, end, width, rest);
    count(a.type, elimination_work(corner));
    run_getrf_shifted(corner, signs.row_range(first, width));
    trsm(Side::right, Triangle::upper, as_is, Diagonal::stored, corner, l);
    trsm(Side::left, Triangle::lower, as_is, Diagonal::unit, corner, u);
    gemm(as_is, as_is, -1, l, u, 1, a.part(end, end, rest, rest));
  }
}

void Queue::geqrf(Block a, Block tau) {
  if (a.empty()) return;
  count(a.type, 2 * elimination_work(a));
  run_geqrf(a, tau);
}

std::vector<Number> download_numbers(Queue& queue, Block from) {
  return visit(from.type, [&]<class T>(T) {
    const std::vector<T> values = download<T>(queue, from);
    return std::vector<Number>(values.begin(), values.end());
  });
}

void upload_numbers(Queue& queue, const std::vector<Number>& values, Block to) {
  visit(to.type, [&]<class T>(T) {
    std::vector<T> narrow(values.size());
    std::transform(values.begin(), values.end(), narrow.begin(), as_scalar<T>);
    queue.upload(Block::of(narrow.data(), to.rows, to.columns), to);
  });
}

}  // namespace corbel::cyclic
