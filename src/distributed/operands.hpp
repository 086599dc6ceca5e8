// Moves right-hand sides and solutions between the caller's ranges of rows and the ranks' own.
#pragma once

#include <corbel/distributed_solver.hpp>

#include <vector>

#include "distributed/input.hpp"

namespace corbel::distributed {

/// Some rows of a dense matrix, in host or device memory.
template <class T>
struct DenseRows {
  DenseView<T> view;
  Offset first = 0;

  [[nodiscard]] RowRange range() const { return {first, view.rows}; }
};

/// The b and x of one solve. All calls are collective. It refers to what it is made of.
template <class T>
class Operands {
 public:
  /// Throws the same InputError on all ranks for any fault in the shapes or the ranges.
  Operands(const comm::Group& group, const Input& input, DenseRows<const T> b, DenseRows<T> x,
           Overlap overlap, CUstream_st* stream);

  /// Ranks with no rows need not have known it.
  [[nodiscard]] Offset columns() const { return columns_; }

  /// The own rows of some columns of b, from `first` on. `own` has no gaps.
  void take_b(Offset first, DenseView<T> own) const;
  /// Throws the same InputError on all ranks if those hold NaN or Inf.
  void require_finite(Offset first, DenseView<const T> own) const;
  /// The other way, into x.
  void give_x(Offset first, DenseView<const T> own) const;

 private:
  [[nodiscard]] RowRange own_range(int rank) const;

  const comm::Group& group_;
  const Input& input_;
  DenseRows<const T> b_;
  DenseRows<T> x_;
  CUstream_st* stream_;
  std::vector<RowRange> b_ranges_;
  std::vector<RowRange> x_ranges_;
  Offset columns_ = 0;
};

}  // namespace corbel::distributed
