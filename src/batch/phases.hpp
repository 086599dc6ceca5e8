// All of a BatchSolver that needs no scalar type: the order of its calls, their timing, and the
// translation of failures.
#pragma once

#include <corbel/batch_solver.hpp>

#include <memory>
#include <vector>

#include "batch/any_solver.hpp"
#include "numeric/batch_operands.hpp"
#include "solver/settings.hpp"

namespace corbel {

class Batch;

class BatchPhases {
 public:
  BatchPhases(Settings settings, ScalarType type);
  ~BatchPhases();

  /// As Batch's constructor.
  void analyse(std::span<const SparsePattern> patterns, std::span<const AnyColumns> values,
               Offset count);
  void set_active(std::span<const std::uint8_t> mask);
  void factor(AnyColumns values, bool is_afresh);
  void factor(const std::vector<AnyColumns>& values, bool is_afresh);
  void solve(AnyColumns b, AnyColumns x, Operation operation);
  void solve(std::vector<AnyColumns> b, std::vector<AnyColumns> x, Operation operation);

  [[nodiscard]] Offset size() const;
  [[nodiscard]] Outcome outcome(Offset member) const;
  [[nodiscard]] Report report(Offset member) const;
  [[nodiscard]] Report report() const;
  [[nodiscard]] MemoryEstimate memory_estimate() const;
  [[nodiscard]] Inertia inertia(Offset member);
  [[nodiscard]] AnySolver& solver(Offset member);

  void set_stream(CUstream_st* stream);
  void set_tolerance(double tolerance);
  void refactor_async(AnyColumns values);
  void solve_async(AnyColumns b, AnyColumns x, Operation operation);
  [[nodiscard]] AsyncStatus async_status();
  [[nodiscard]] Offset generation() const;

 private:
  [[nodiscard]] Batch& batch() const;
  void run_timed(const char* name, double& seconds, const std::function<void()>& call);

  Settings settings_;
  ScalarType type_;
  std::unique_ptr<Batch> batch_;
  Report::Seconds seconds_;
  Offset earlier_generations_ = 0;
};

}  // namespace corbel
