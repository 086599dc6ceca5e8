// The solution of a dense system on one device, by LU in low precision refined to double accuracy.
#pragma once

#include <corbel/choices.hpp>
#include <corbel/error.hpp>
#include <corbel/matrix.hpp>

#include <optional>
#include <string>
#include <vector>

namespace corbel {

struct DenseSolveOptions {
  /// `automatic` is the GPU if A is in device memory, or is large and there is a GPU.
  Device device = Device::automatic;
  /// `full` factors in double precision from the start.
  Precision precision = Precision::mixed;
  /// The largest backward error, row by row, that counts as success. The default is 1e-14.
  std::optional<double> tolerance{};
  /// Host threads; 0 takes OpenMP's default.
  int threads = 0;
  /// The stream on which all device work is ordered.
  CUstream_st* stream = nullptr;
};

struct DenseSolveReport {
  Device device = Device::automatic;
  Precision precision = Precision::mixed;  ///< of the factors that gave the answer
  /// The largest |b - Ax|ᵢ / (‖row i of A‖₁ ‖x‖∞ + |bᵢ|) over the rows and right-hand sides.
  double backward_error = 0;
  int refinement_steps = 0;        ///< the most solves with the factors that one column needed
  std::vector<std::string> steps;  ///< the safeguards that were needed, in order
};

/// Solves A X = B for a square A. Each array may be in host or device memory, and X may be B. X is
/// written only with an answer within the tolerance; otherwise this throws SingularError or
/// AccuracyError. The result is complete on return.
DenseSolveReport solve_dense(DenseView<const double> a, DenseView<const double> b,
                             DenseView<double> x, const DenseSolveOptions& options = {});

}  // namespace corbel
