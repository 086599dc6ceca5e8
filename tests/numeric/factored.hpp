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
    postponed = factors->postponed();
    const Index order = postponed.size() + structure->border;
    schur = {order, order, {}};
    if (structure->border > 0) schur.values = factors->update_block();
  }

  /// The two sweeps, on columns in A's order.
  DenseMatrix<T> forward(const DenseMatrix<T>& x, Operation operation) {
    return sweep(&Factors<T>::forward, x, operation);
  }
  DenseMatrix<T> backward(const DenseMatrix<T>& x, Operation operation) {
    return sweep(&Factors<T>::backward, x, operation);
  }

  /// The border, if any, is solved by LAPACK, with what was postponed.
  DenseMatrix<T> solve(const DenseMatrix<T>& b, Operation operation = Operation::none) {
    DenseMatrix<T> x = forward(b, operation);
    const bool plain = operation == Operation::none;
    const auto rest = border_of(x, plain ? postponed.rows : postponed.columns);
    set_border(x, dense_solve(schur, rest, operation), plain ? postponed.columns : postponed.rows);
    return backward(x, operation);
  }

  /// The border's rows, after those at the positions `first`.
  [[nodiscard]] DenseMatrix<T> border_of(const DenseMatrix<T>& x,
                                         std::span<const Index> first = {}) const {
    DenseMatrix<T> part{schur.rows, x.columns, {}};
    for (Offset k = 0; k < part.rows * part.columns; ++k) {
      part.values.push_back(x.values[row_of(k % part.rows, first) + k / part.rows * n_]);
    }
    return part;
  }
  void set_border(DenseMatrix<T>& x, const DenseMatrix<T>& part,
                  std::span<const Index> first = {}) const {
    for (Offset k = 0; k < part.rows * part.columns; ++k) {
      x.values[row_of(k % part.rows, first) + k / part.rows * n_] = part.values[k];
    }
  }

  FactorRequest request;
  std::shared_ptr<const Structure> structure;
  std::unique_ptr<Factors<T>> factors;
  FactorSummary summary;
  Postponed postponed;
  DenseMatrix<T> schur;

 private:
  /// The row of A that a row of the update block stands for.
  [[nodiscard]] Index row_of(Offset i, std::span<const Index> first) const {
    return i < std::ssize(first) ? structure->row_order[first[i]]
                                 : static_cast<Index>(n_ - schur.rows + i);
  }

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
