// Everything that products ask of one device. The GPU's back end is chosen when linking.
#pragma once

#include <functional>
#include <memory>

#include "core/pattern.hpp"
#include "numeric/executor.hpp"
#include "products/tasks.hpp"

namespace corbel::products {

/// What decides which kernels can run. It has no count of SMs, which must decide nothing.
struct Card {
  int capability = 0;  ///< as in sm_90; 0 for the CPU
  int shared_bytes = 0;
};

/// A CSR pattern of any shape, prepared for one device.
class SparseRows {
 public:
  virtual ~SparseRows() = default;
  virtual void multiply(const void* values, const VectorTask& task) = 0;
};

/// Functions may only enqueue their work. The same calls give the same bits.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual Card card() const = 0;
  [[nodiscard]] virtual Storage allocate(std::size_t bytes) = 0;
  [[nodiscard]] virtual bool can_address(const void* pointer, int element_bytes) const = 0;
  /// Copies `runs` runs of `bytes`, which start a pitch apart, between any two kinds of memory.
  /// Host memory is free for reuse, or filled, on return.
  virtual void copy(void* to, Offset to_pitch, const void* from, Offset from_pitch, Offset bytes,
                    Offset runs) = 0;
  virtual void fill(void* memory, int byte, Offset bytes) = 0;
  virtual void finish() = 0;
  /// The time that the device spends on what `work` enqueues.
  virtual double seconds(const std::function<void()>& work) = 0;

  /// Writes each tile to its slot of D, or the sum of its parts if `adds_in_cluster`. Returns
  /// false, with D untouched, if a cluster of several blocks cannot launch.
  virtual bool gemm(const Gemm& gemm, const MatmulConfiguration& configuration) = 0;
  /// D = epilogue(the sum of `parts` slots of `sums`, in order).
  virtual void add_parts(const Gemm& gemm, const MatmulInput& sums, int parts) = 0;
  virtual void weigh(const Weighing& weighing) = 0;

  /// One of A's strides is 1. It may have no columns.
  virtual void gemv(const StridedView<const void>& a, const VectorTask& task) = 0;
  /// The pattern must outlive the result, and its columns may be in any order.
  [[nodiscard]] virtual std::unique_ptr<SparseRows> prepare(const Pattern& pattern) = 0;
  /// to[k] = from[sources[k]].
  virtual void gather(ScalarType type, const void* from, const Offset* sources, Offset count,
                      void* to) = 0;

  virtual void rescale(const Rescaling& rescaling) = 0;
  /// Eliminates the panel that starts at (first, first), and exchanges whole rows. A pivot may be
  /// 0.
  virtual void factor_panel(const Lu& lu, Index first) = 0;
  /// X = T⁻¹ X for a row-major X, where T is the unit lower or the upper triangle of `square`.
  virtual void solve_triangle(const MatmulInput& square, bool upper, const MatmulOutput& x) = 0;
  /// x = U⁻¹ L⁻¹ x, for one vector.
  virtual void sweep(const Lu& lu, void* x) = 0;

  void copy_bytes(void* to, const void* from, Offset bytes) {
    copy(to, bytes, from, bytes, bytes, 1);
  }
};

/// `options.threads` is positive in both.
std::unique_ptr<Backend> make_cpu_backend(const ProductOptions& options);
/// On the current GPU. Throws DeviceError if there is none.
std::unique_ptr<Backend> make_gpu_backend(const ProductOptions& options);

/// Memory of a back end. It only ever grows, so repeated work allocates nothing.
class Workspace {
 public:
  explicit Workspace(Backend& backend) : backend_(&backend) {}

  /// The contents are lost if it grows.
  template <class T = std::byte>
  T* reserve(Offset count) {
    const std::size_t bytes = count * sizeof(T);
    if (bytes > capacity_) {
      storage_.reset();
      capacity_ = 0;
      storage_ = backend_->allocate(bytes);
      capacity_ = bytes;
    }
    return static_cast<T*>(storage_.get());
  }

  template <class T>
  T* assign(const T* from, Offset count) {
    T* to = reserve<T>(count);
    backend_->copy_bytes(to, from, count * sizeof(T));
    return to;
  }

  [[nodiscard]] void* data() const { return storage_.get(); }

 private:
  Backend* backend_;
  Storage storage_;
  std::size_t capacity_ = 0;
};

}  // namespace corbel::products
