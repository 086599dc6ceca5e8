// What a solver found and did.
#pragma once

#include <corbel/error.hpp>
#include <corbel/options.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace corbel {

/// The numbers of positive, negative and zero eigenvalues.
struct Inertia {
  std::int64_t positive = 0;
  std::int64_t negative = 0;
  std::int64_t zero = 0;

  friend bool operator==(const Inertia&, const Inertia&) = default;
};

/// det A = sign · exp(log_magnitude).
template <class T>
struct LogDeterminant {
  T sign = T(1);
  double log_magnitude = 0;
};

/// Bytes, if no pivot is delayed and one vector is solved for at a time.
struct MemoryEstimate {
  std::int64_t device_permanent = 0;  ///< held between calls; 0 if the CPU factors
  std::int64_t device_peak = 0;
  std::int64_t host_permanent = 0;
  std::int64_t host_peak = 0;
};

/// What one of several ranks is predicted to spend, if no pivot is delayed.
struct RankEstimate {
  std::int64_t peak_bytes = 0;  ///< on the device that factors
  std::int64_t host_bytes = 0;  ///< the peak in host memory, with what the analysis gathers
  double flops = 0;             ///< of one factorization
  std::int64_t sent_bytes = 0;  ///< likewise
};

/// Later enumerators take precedence.
enum class AsyncOutcome {
  ok,                 ///< every x is within the tolerance
  escalation_needed,  ///< some x, or the factors, cannot be trusted; call `solve`
  invalid_input,      ///< the values or some b held NaN or Inf
};

/// The worst of all asynchronous work since the status was last fetched, graph replays included.
struct AsyncStatus {
  AsyncOutcome outcome = AsyncOutcome::ok;
  std::string reason;  ///< empty if the outcome is `ok`
  std::int64_t factorizations = 0;
  std::int64_t right_hand_sides = 0;  ///< that were checked
  double backward_error = 0;
  double componentwise_error = 0;
  int refinement_steps = 0;
};

struct Report {
  // Known after analysis.
  std::int64_t n = 0;
  std::int64_t nonzeros = 0;  ///< of both triangles, duplicates merged
  Kind kind = Kind::automatic;
  Ordering ordering = Ordering::automatic;
  Device device = Device::automatic;
  std::string device_name;           ///< the card, or the number of threads
  std::string device_reason;         ///< why that device was chosen
  std::int64_t factor_nonzeros = 0;  ///< of L, exact for the ordering, without padding
  double factor_flops = 0;           ///< likewise
  std::int64_t predicted_bytes = 0;  ///< peak, on the device that factors

  // Known after factorization. A solve that escalates brings them up to date.
  Precision precision = Precision::full;
  std::int64_t perturbed_pivots = 0;
  std::int64_t delayed_pivots = 0;
  std::int64_t rank_deficiency = 0;
  std::optional<Inertia> inertia;  ///< where the factors show it; see SparseSolver::inertia
  std::int64_t peak_bytes = 0;     ///< measured, on the device that factors

  // Of the last solve. The errors are NaN if it was not checked.
  double backward_error = 0;       ///< row by row; the largest over the right-hand sides
  double componentwise_error = 0;  ///< likewise, the largest |b - Ax|ᵢ / (|A| |x| + |b|)ᵢ
  int refinement_steps = 0;
  int krylov_steps = 0;

  std::vector<std::string> steps;     ///< the safeguards that were needed, in order
  std::vector<std::string> warnings;  ///< such as a singular but consistent system

  /// Wall time of the last call of each phase.
  struct Seconds {
    double analysis = 0;
    double factor = 0;
    double solve = 0;
  } seconds;

  std::int64_t fronts = 0;  ///< of the assembly tree; known after analysis
  /// With Options::best_effort: the first error that was not thrown since the values last changed.
  Status status = Status::ok;
  std::string status_message;
  /// For a declared `spd` matrix that is not: the row at which Cholesky failed, and its place in
  /// the order of elimination, both from 0. Otherwise -1.
  std::int64_t failed_row = -1;
  std::int64_t failed_position = -1;
  /// An estimate of the Schur complement's relative error; infinite if A₁₁ is singular.
  double schur_error = 0;
  /// Factors and update blocks that a GPU keeps in host memory; 0 unless hybrid memory is on.
  std::int64_t host_factor_bytes = 0;
  /// With several ranks or Options::devices: the measured peak of each. `peak_bytes` and
  /// `predicted_bytes` are then the largest of any, and `host_factor_bytes` is their sum.
  std::vector<std::int64_t> rank_peak_bytes{};
};

}  // namespace corbel
