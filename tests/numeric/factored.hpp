// A backend's Factors, worked with host matrices.
#pragma once

#include <algorithm>
#include <numeric>

#include "numeric/contract.hpp"

namespace corbel::test {

inline std::vector<Index> sequence(Index begin, Index end) {
  std::vector<Index> indices(end - begin);
  std::iota(indices.begin(), indices.end(), begin);
  return indices;
}

/// Factors of a host matrix, whose last `border` rows are not eliminated.
template <class T>
class Factored {
 public:
  using Maker = std::unique_ptr<Factors<T>> (*)(std::shared_ptr<const Structure>);

  Factored(const SparseMatrix<T>& a, Method method, Pivoting pivoting, Index border = 0,
           Ordering ordering = Ordering::automatic, Maker make = backend::make_factors<T>)
      : request(request_for<T>(method, pivoting)), n_(static_cast<Index>(a.rows)) {
    const auto natural = sequence(0, n_);
    AnalysisRequest analysis;
    analysis.ordering = ordering;
    if (ordering == Ordering::given) analysis.permutation = natural;
    analysis.border = std::span(natural).last(border);
    structure = structure_for(pattern_of(a), method, analysis);
    factors = make(structure);
    refactor(a);
  }

  void refactor(const SparseMatrix<T>& a) {
    const std::vector<T> entries = entries_for(*structure, a);
    entries_ = backend::upload(entries.data(), entries.size() * sizeof(T));
    summary = factors->factor(static_cast<const T*>(entries_.get()), request);
    schur = {structure->border, structure->border, {}};
    if (structure->border > 0) schur.values = factors->update_block();
  }

  /// The two sweeps, on columns in A's order.
  DenseMatrix<T> forward(const DenseMatrix<T>& x, Operation operation) {
    return sweep(&Factors<T>::forward, x, operation);
  }
  DenseMatrix<T> backward(const DenseMatrix<T>& x, Operation operation) {
    return sweep(&Factors<T>::backward, x, operation);
  }

  /// The border, if any, is solved by LAPACK.
  DenseMatrix<T> solve(const DenseMatrix<T>& b, Operation operation = Operation::none) {
    DenseMatrix<T> x = forward(b, operation);
    set_border(x, dense_solve(schur, border_of(x), operation));
    return backward(x, operation);
  }

  [[nodiscard]] DenseMatrix<T> border_of(const DenseMatrix<T>& x) const {
    DenseMatrix<T> part{schur.rows, x.columns, {}};
    for (Offset k = 1; k <= x.columns; ++k) {
      const auto end = x.values.begin() + k * n_;
      part.values.insert(part.values.end(), end - schur.rows, end);
    }
    return part;
  }
  void set_border(DenseMatrix<T>& x, const DenseMatrix<T>& part) const {
    for (Offset k = 0; k < x.columns; ++k) {
      std::copy_n(part.values.begin() + k * part.rows, part.rows,
                  x.values.begin() + (k + 1) * n_ - part.rows);
    }
  }

  FactorRequest request;
  std::shared_ptr<const Structure> structure;
  std::unique_ptr<Factors<T>> factors;
  FactorSummary summary;
  DenseMatrix<T> schur;

 private:
  /// With no matching, the row and column orders are the same.
  DenseMatrix<T> sweep(void (Factors<T>::*half)(T*, int, Operation), DenseMatrix<T> x,
                       Operation operation) {
    const int count = static_cast<int>(x.columns);
    std::vector<T> rows(x.values.size());
    const auto in_order = [&](Offset k) -> T& {
      return x.values[structure->row_order[k / count] + k % count * n_];
    };
    for (Offset k = 0; k < std::ssize(rows); ++k) rows[k] = in_order(k);
    const Storage memory = backend::upload(rows.data(), rows.size() * sizeof(T));
    ((*factors).*half)(static_cast<T*>(memory.get()), count, operation);
    backend::download(rows.data(), memory.get(), rows.size() * sizeof(T));
    for (Offset k = 0; k < std::ssize(rows); ++k) in_order(k) = rows[k];
    return x;
  }

  Index n_;
  Storage entries_;
};

template <class T>
void expect_solves(Factored<T>& factored, const SparseMatrix<T>& a, int count, Operation operation,
                   double allowance = without_growth) {
  const auto b = multiply(a, random_dense<T>(a.rows, count, 7), operation);
  EXPECT_LE(backward_error(a, b.values, factored.solve(b, operation).values, operation),
            allowance * epsilon<T>)
      << count << " vectors, operation " << static_cast<int>(operation);
}

}  // namespace corbel::test
