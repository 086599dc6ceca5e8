#include "dense/pivot_block.hpp"

#include <cmath>
#include <numeric>

namespace corbel::cyclic {
namespace {

/// (1 + √17) / 8, at which two 1 x 1 pivots allow the same growth as one 2 x 2.
constexpr double balance = 0.6403882032022076;

double size_of_entry(Number x) { return x.imag() == 0 ? std::abs(x.real()) : std::abs(x); }

/// Fills the upper triangle from the lower, from row and column `first` on.
void mirror(std::vector<Number>& a, Index n, Index first, bool hermitian) {
  for (Index j = first; j < n; ++j) {
    if (hermitian) a[j + j * n].imag(0);
    for (Index i = j + 1; i < n; ++i)
      a[j + i * n] = hermitian ? std::conj(a[i + j * n]) : a[i + j * n];
  }
}

class Eliminator {
 public:
  Eliminator(PivotBlock& block, bool hermitian)
      : block_(block), n_(block.size), hermitian_(hermitian), s_(block.reordered) {}

  /// Takes one pivot, unless nothing usable remains.
  bool step(double tiny) {
    const Index k = block_.rank;
    Index best = k;
    Index row = k;
    Index column = k;
    double largest = 0;
    for (Index j = k; j < n_; ++j) {
      if (size_of_entry(s(j, j)) > size_of_entry(s(best, best))) best = j;
      for (Index i = j; i < n_; ++i) {
        const double size = size_of_entry(s(i, j));
        if (!std::isfinite(size)) return false;
        if (size <= largest) continue;
        largest = size;
        row = i;
        column = j;
      }
    }
    if (largest <= tiny) return false;
    const double diagonal = size_of_entry(s(best, best));
    if (diagonal >= balance * largest && diagonal > tiny) {
      exchange(k, best);
      block_.d_inverse[block_.at(k, k)] = 1.0 / s(k, k);
      eliminate(k, k + 1);
    } else {
      exchange(k, column);
      exchange(k + 1, row);
      invert_pair(k);
      eliminate(k, k + 2);
    }
    return true;
  }

 private:
  Number& s(Index i, Index j) { return s_[block_.at(i, j)]; }

  void exchange(Index a, Index b) {
    std::swap(block_.order[a], block_.order[b]);
    for (Index j = 0; j < n_; ++j) std::swap(block_.l[block_.at(a, j)], block_.l[block_.at(b, j)]);
    for (std::vector<Number>* x : {&s_, &block_.reordered}) {
      for (Index j = 0; j < n_; ++j) std::swap((*x)[block_.at(a, j)], (*x)[block_.at(b, j)]);
      for (Index i = 0; i < n_; ++i) std::swap((*x)[block_.at(i, a)], (*x)[block_.at(i, b)]);
    }
  }

  // Scaled by the largest entry, so that the determinant neither overflows nor vanishes.
  void invert_pair(Index k) {
    const double scale = std::abs(s(k + 1, k));
    const auto scaled = [&](Index i, Index j) { return s(k + i, k + j) / scale; };
    const Number divisor = (scaled(0, 0) * scaled(1, 1) - scaled(1, 0) * scaled(0, 1)) * scale;
    for (Index j = 0; j < 2; ++j) {
      for (Index i = 0; i < 2; ++i) {
        block_.d_inverse[block_.at(k + i, k + j)] =
            (i == j ? scaled(1 - i, 1 - j) : -scaled(i, j)) / divisor;
      }
    }
  }

  void eliminate(Index first, Index end) {
    for (Index p = first; p < end; ++p) {
      Number* l = &block_.l[block_.at(0, p)];
      l[p] = 1;
      for (Index q = first; q < end; ++q) {
        block_.d[block_.at(q, p)] = s(q, p);
        for (Index i = end; i < n_; ++i) l[i] += s(i, q) * block_.d_inverse[block_.at(q, p)];
      }
      for (Index j = end; j < n_; ++j) {
        for (Index i = j; i < n_; ++i) s(i, j) -= l[i] * s(p, j);
      }
    }
    mirror(s_, n_, end, hermitian_);
    block_.rank = end;
  }

  PivotBlock& block_;
  Index n_;
  bool hermitian_;
  std::vector<Number> s_;  ///< both triangles of the Schur complement
};

}  // namespace

PivotBlock factor_pivot_block(std::vector<Number> a, Index size, Operation symmetry, double tiny) {
  mirror(a, size, 0, symmetry == adjoint);
  const std::vector<Number> zeros(a.size());
  PivotBlock block{size, 0, std::vector<Index>(size), std::move(a), zeros, zeros, zeros};
  std::iota(block.order.begin(), block.order.end(), 0);
  Eliminator eliminator(block, symmetry == adjoint);
  while (block.rank < size && eliminator.step(tiny)) {
  }
  return block;
}

}  // namespace corbel::cyclic
