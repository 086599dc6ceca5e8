// The seam between executors: factor a subtree, hand over its update block, solve forward, solve
// backward.
#pragma once

#include <corbel/choices.hpp>

#include <complex>
#include <functional>
#include <limits>
#include <vector>

#include "core/types.hpp"

namespace corbel {

struct Pivot;

enum class Method {
  cholesky,  ///< C = L Lᴴ
  ldlt,      ///< C = L D Lᵀ; also for every real symmetric matrix
  ldlh,      ///< C = L D Lᴴ; complex only
  lu,
};

enum class Pivoting {
  /// Pivots are sought inside each pivot block, and perturbed where none will do. An executor for
  /// which that is no faster may delay instead.
  local,
  /// Threshold pivoting: a column with no stable pivot is delayed to the parent front.
  delayed,
};

/// Sizes refer to the scaled matrix, whose rows and columns have a largest entry near 1.
struct FactorRequest {
  Method method = Method::cholesky;
  Pivoting pivoting = Pivoting::local;
  /// Delayed pivoting accepts a pivot whose multipliers are at most the inverse of this.
  double pivot_threshold = 0.01;
  /// Local pivoting replaces a pivot no larger than this by one of size `perturbation`. Delayed
  /// pivoting drops a row and column with no larger entry as a null pivot (LU: a column, paired
  /// with a row that is left over), and solves give its unknown the value zero. Cholesky fails on a
  /// pivot no larger, with either pivoting.
  double negligible = 0;
  double perturbation = 0;
  /// With delayed pivoting and a border: columns that find no stable pivot are left to the caller,
  /// as Factors::postponed. Otherwise the best pivots that there are must do for them.
  bool delay_past_border = false;
};

/// The positions of the rows and of the columns that were delayed past the border. There are as
/// many of each, and for a symmetric method they are the same.
struct Postponed {
  std::vector<Index> rows;
  std::vector<Index> columns;

  [[nodiscard]] Index size() const { return static_cast<Index>(rows.size()); }
};

struct FactorSummary {
  /// The pivoting that was used.
  Pivoting pivoting = Pivoting::local;
  /// Cholesky: the first position whose pivot failed, or `none`. The factors are then unusable.
  Index failed_position = none;
  Offset negative = 0;   ///< negative eigenvalues of D, for real ldlt and for ldlh
  Offset null = 0;       ///< dropped pivots
  Offset perturbed = 0;  ///< replaced pivots
  Offset delayed = 0;    ///< columns that left their own front
  /// The smallest pivot that was not dropped, before any perturbation. For a 2 x 2 pivot, its
  /// smaller singular value within a small factor.
  double smallest_pivot = std::numeric_limits<double>::infinity();
  /// About the largest |l(i, k)| |d(k)| |u(k, j)|: eps times this bounds the backward error of the
  /// factors. Infinite if they hold NaN or Inf.
  double growth = 0;
};

/// det C = phase · exp(log_magnitude), over the pivots that were not dropped.
struct Determinant {
  std::complex<double> phase = 1;
  double log_magnitude = 0;
};

/// The factors of one Structure's matrix C on one device. Pointers are to that device's memory.
/// Vectors are indexed by position and interleaved: entry i of vector k is `x[i * count + k]`.
template <class T>
class Factors {
 public:
  virtual ~Factors() = default;

  /// `entries` is parallel to Structure::entries.
  virtual FactorSummary factor(const T* entries, const FactorRequest& request) = 0;

  /// Empty unless the last `factor` was asked to delay past the border.
  [[nodiscard]] virtual Postponed postponed() const { return {}; }

  /// The Schur complement on the postponed rows and columns and, after them, the border, in host
  /// memory: column-major, both triangles. Call it before any sweep, which may reuse its space.
  [[nodiscard]] virtual std::vector<T> update_block() const = 0;
  /// The same, into the device's memory.
  virtual void copy_update_block(T* block) const = 0;
  /// The same for `count` columns from `first` on, at their full height. A symmetric method need
  /// not write above the diagonal.
  virtual void copy_update_columns(Index first, Index count, T* columns) const = 0;
  /// Frees what it can of the memory that sweeps do not need. The update block is then lost, and
  /// the next `factor` allocates again.
  virtual void release_update_block() {}

  /// The two halves of x <- op(C)⁻¹ x. `forward` leaves the Schur complement's right-hand side in
  /// the border, and something private in the rest. `backward` must be the next sweep, and takes
  /// that rest, with the border's solution in the border. Postponed rows pass like the border:
  /// `forward` leaves their right-hand side at Postponed::rows, and `backward` takes their solution
  /// at Postponed::columns, and leaves it there. For a transposed C the two lists change places.
  /// The caller may overwrite those places, even where they are an eliminated row's.
  virtual void forward(T* x, int count, Operation operation) = 0;
  virtual void backward(T* x, int count, Operation operation) = 0;

  /// The same halves, with all that passes between them in x, where Pivot::Side says. Nothing may
  /// be postponed.
  virtual void forward_alone(T* x, int count, Operation operation) = 0;
  virtual void backward_alone(T* x, int count, Operation operation) = 0;

  /// Shows the pivots in the order of elimination. Columns need factors with no dropped pivot.
  virtual void describe(bool with_columns,
                        const std::function<void(const Pivot&)>& visit) const = 0;

  /// Includes the sign of the exchanges made while pivoting, but not of the Structure's orders.
  /// Times the determinant of the update block, it is that of C.
  [[nodiscard]] virtual Determinant determinant() const = 0;
};

}  // namespace corbel
