// A device that holds factors and nothing else, for an executor that keeps A on the host.
#pragma once

#include <corbel/matrix.hpp>

#include <memory>

#include "numeric/executor.hpp"

namespace corbel {

/// Its factors take and give host memory, sweep any number of vectors, and have finished when they
/// return. They must not outlive it.
template <class T>
class FactorDevice {
 public:
  virtual ~FactorDevice() = default;

  [[nodiscard]] virtual std::unique_ptr<Factors<T>> make_factors(
      std::shared_ptr<const Structure> structure) = 0;
  [[nodiscard]] virtual std::unique_ptr<Factors<SingleOf<T>>> make_single_factors(
      std::shared_ptr<const Structure> structure) = 0;
  /// How many vectors one pass over the latest factors serves.
  [[nodiscard]] virtual int sweep_width() const = 0;

  /// Whether this is memory that the host cannot work on, or only slowly.
  [[nodiscard]] virtual bool holds(const void* pointer) const = 0;
  /// Between any two kinds of memory, after the stream's earlier work. Waits.
  virtual void copy(DenseView<const T> from, DenseView<T> to) = 0;
  virtual void set_stream(CUstream_st* stream) = 0;
  /// The most bytes of the device's memory held at once.
  [[nodiscard]] virtual Offset peak_bytes() const = 0;
  /// What the last factorization left in host memory.
  [[nodiscard]] virtual Offset host_bytes() const = 0;
};

}  // namespace corbel
