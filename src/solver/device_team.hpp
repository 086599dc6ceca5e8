// What stands behind a SparseSolver that has Options::devices.
#pragma once

#include <corbel/sparse_solver.hpp>

#include <memory>
#include <span>

#include "solver/basic_system.hpp"

namespace corbel {

/// The calls of Phases that several devices can serve.
template <class T>
class DeviceTeam {
 public:
  virtual ~DeviceTeam() = default;

  virtual void analyse(const SparseView<T>& a) = 0;
  virtual void factor(std::span<const T> values, Start start) = 0;
  virtual void solve(DenseView<const T> b, DenseView<T> x, Operation operation) = 0;

  virtual Inertia inertia() = 0;
  virtual LogDeterminant<T> log_determinant() = 0;
  virtual double condition_estimate() = 0;
  /// The largest of any device, and the sum on the host.
  [[nodiscard]] virtual MemoryEstimate memory_estimate() const = 0;
  [[nodiscard]] virtual Offset device_minimum() const = 0;
  [[nodiscard]] virtual EliminationOrder elimination_order() const = 0;
  [[nodiscard]] virtual const Report& report() const = 0;
};

/// The distributed solver, which lies above this one, defines it. `settings` must outlive the team,
/// which follows changes of their stream and their tolerance.
template <class T>
std::unique_ptr<DeviceTeam<T>> make_device_team(const Settings& settings);

}  // namespace corbel
