// Everything that the solver asks of one device: keep A, factor it, solve, and measure residuals.
#pragma once

#include <corbel/choices.hpp>
#include <corbel/matrix.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/pattern.hpp"
#include "numeric/factors.hpp"
#include "numeric/row_move.hpp"
#include "symbolic/structure.hpp"

namespace corbel {

struct DeviceAllocator;
template <class T>
class Queue;

/// Memory of an executor's device. It must not outlive the executor.
using Storage = std::unique_ptr<void, std::function<void(void*)>>;

struct ExecutorSettings {
  int threads = 1;
  /// Bytes of the device's memory, beyond which allocation throws MemoryError; 0 is no limit.
  Offset memory_limit = 0;
  CUstream_st* stream = nullptr;
  // What these two point to must outlive the executor. The CPU ignores them.
  /// Null, or one with no functions, for cudaMalloc.
  const DeviceAllocator* allocator = nullptr;
  /// If not null, counts the times that device memory was freed.
  Offset* releases = nullptr;
};

/// The measures of r = b - op(A) x for one right-hand side. R and C are the row and column scalings
/// of op(A), and 0/0 is 0. A NaN or Inf in b, x or r makes the three errors infinite.
struct Residual {
  double backward_error = 0;  ///< max |r_i| / (‖row i‖₁ ‖x‖∞ + |b_i|)
  double scaled_error = 0;    ///< the same for the system (R op(A) C) (C⁻¹ x) = R b
  double componentwise = 0;   ///< max |r_i| / (|op(A)| |x| + |b|)_i
  double scaled_r = 0;        ///< ‖R r‖∞
  double scaled_b = 0;        ///< ‖R b‖∞; infinite if b holds NaN or Inf
  double scaled_x = 0;        ///< ‖C⁻¹ x‖∞
};

struct FactorOutcome : FactorSummary {
  /// The first value of A, in pattern order, that is NaN or Inf, or `none`. If there is one, the
  /// factors and the rest of the outcome mean nothing.
  Offset non_finite = none;
};

/// Views are of the executor's own memory unless a function says otherwise. Functions that return
/// nothing may only enqueue their work. The same calls give the same bits.
template <class T>
class Executor {
 public:
  virtual ~Executor() = default;

  [[nodiscard]] virtual Storage allocate(std::size_t bytes) = 0;
  /// Whether the executor can work on this memory in place.
  [[nodiscard]] virtual bool can_address(const void* pointer) const = 0;
  /// Either side may also be host memory, which is free for reuse, or filled, on return.
  virtual void copy(DenseView<const T> from, DenseView<T> to) = 0;
  /// From host memory, which is free for reuse on return.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  /// The move's arrays are in the executor's memory too. `to` may be `from` only if no row moves.
  virtual void move_rows(const RowMove<T>& move, Strided<const T> from, Strided<T> to,
                         Offset columns) = 0;
  virtual void set_stream(CUstream_st* stream) = 0;
  /// Null for an executor that does all its work at once.
  [[nodiscard]] virtual Queue<T>* queue() = 0;
  /// Waits for all enqueued work.
  virtual void finish() = 0;
  /// The most bytes held at once, factors and `allocate` included.
  [[nodiscard]] virtual Offset peak_bytes() const = 0;
  /// Factors and update blocks that a GPU keeps in host memory.
  [[nodiscard]] virtual Offset host_factor_bytes() const { return 0; }

  /// Takes A from the caller's values, in host memory or the executor's, through the ValueMap.
  /// Mirror images are conjugated if `hermitian`. A `shift` that is not empty (host memory, n
  /// numbers) is added to the diagonal, which the pattern must then hold.
  virtual void load(const T* values, bool hermitian, std::span<const double> shift) = 0;
  /// A in pattern order, in host memory.
  [[nodiscard]] virtual Array<T> values() = 0;

  /// Sets the scaling that `factor` starts from. At first there is none.
  virtual void set_scaling(const Scaling& scaling) = 0;
  /// The scaling of the last `factor`.
  [[nodiscard]] virtual Scaling scaling() = 0;

  /// Drops any factors and prepares for new ones.
  virtual void plan(std::shared_ptr<const Structure> structure, Precision precision) = 0;
  /// Scales A and factors it. Cholesky scales the diagonal into [1/2, 2). Other methods improve the
  /// starting scaling by Ruiz's iteration in the infinity norm: `equilibration_sweeps` sweeps,
  /// fewer if it settles, and more while some row or column is still far from 1.
  virtual FactorOutcome factor(const FactorRequest& request) = 0;
  /// Of the scaled and permuted matrix that was factored.
  [[nodiscard]] virtual Determinant determinant() = 0;
  /// The factors of that matrix, or null if they are narrower than T.
  [[nodiscard]] virtual Factors<T>* factors() = 0;

  /// x = op(A)⁻¹ b as the factors have it, or x += that if `add`. Without `add`, x may be b.
  /// With a border it is op(A₁₁)⁻¹ b₁ that x takes, and zero in the border.
  virtual void apply_inverse(Operation operation, DenseView<const T> b, DenseView<T> x,
                             bool add) = 0;
  /// r = b - op(A) x, summed in double precision, with an error that does not grow with a row's
  /// length. Needs a `factor` since the last `load`, for the scaling.
  virtual std::vector<Residual> residual(Operation operation, DenseView<const T> b,
                                         DenseView<const T> x, DenseView<T> r) = 0;

  // What a Krylov method needs.

  /// y = op(A) x, for one vector.
  virtual void multiply(Operation operation, const T* x, T* y) = 0;
  /// (R v)ᴴ (R w) for each column v of `basis`, where R is the row scaling of op(A).
  virtual std::vector<DoubleOf<T>> scaled_dots(Operation operation, DenseView<const T> basis,
                                               const T* w) = 0;
  /// y = beta y + basis · coefficients, with the coefficients in host memory. If beta is zero, y is
  /// not read. The basis may have any number of rows.
  virtual void combine(DenseView<const T> basis, std::span<const DoubleOf<T>> coefficients,
                       double beta, T* y) = 0;
};

inline constexpr int equilibration_sweeps = 3;

}  // namespace corbel
