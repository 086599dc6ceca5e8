// What a caller may choose about a sparse solve. The defaults suit nearly every matrix.
#pragma once

#include <corbel/choices.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace corbel {

/// Puts A + size · diag(signs) in the place of A, for the factors and for the check alike.
struct Regularization {
  /// The sign expected of each row's pivot: 1, -1, or 0 to leave the row alone. Empty for none.
  std::vector<std::int8_t> signs{};
  double size = 1e-8;
};

/// The caller's source of device memory: both functions, or neither. Both are ordered on the
/// stream, as cudaMallocAsync and cudaFreeAsync are, and must work until the solver is destroyed.
struct DeviceAllocator {
  /// Returns memory aligned to 256 bytes, or null if there is none.
  std::function<void*(std::size_t bytes, CUstream_st* stream)> allocate{};
  std::function<void(void* memory, std::size_t bytes, CUstream_st* stream)> release{};
};

struct Options {
  Kind kind = Kind::automatic;
  Device device = Device::automatic;
  Precision precision = Precision::full;
  Ordering ordering = Ordering::automatic;
  /// A fill-reducing order, base 0: the k-th row to eliminate. Implies Ordering::given.
  std::vector<std::int32_t> permutation{};
  /// The largest backward error that counts as success: 1e-14 in double, 1e-5 in single.
  std::optional<double> tolerance{};
  /// Whether solves check and improve their answers. Without that, x is whatever the factors give,
  /// as shift-invert and preconditioning want.
  bool check = true;
  /// Starts with delayed pivoting, which a GPU otherwise turns to only when it has to.
  bool delay_pivots = false;
  /// Delayed pivoting keeps multipliers below the inverse of this. In (0, 0.5].
  double pivot_threshold = 0.01;
  /// The scaled matrix is singular if it shrinks some vector by this factor. The default is four
  /// times the machine epsilon: 8.9e-16 in double.
  std::optional<double> singularity_threshold{};
  Regularization regularization{};
  /// Host threads; 0 takes OpenMP's default.
  int threads = 0;
  /// Bytes that the solver may hold on the device that factors; 0 is no limit.
  std::int64_t memory_limit = 0;
  /// The stream on which all device work is ordered.
  CUstream_st* stream = nullptr;
  /// Called on the calling thread as each step of long work begins.
  std::function<void(std::string_view step)> progress{};
  /// Asked on the calling thread, as each step begins and every few milliseconds of long work on
  /// the host. If it returns true, the call throws InterruptedError.
  std::function<bool()> interrupt{};
  DeviceAllocator allocator{};
  /// The rows and columns of the Schur complement, base 0, in the order that it is to have them.
  std::vector<std::int32_t> schur_rows{};
  /// The steps of refinement that an asynchronous solve may take.
  int async_refinement_steps = 2;
  /// Numerical trouble goes to Report::status instead of being thrown by `factor`, `refactor` and
  /// `solve`. A declared `spd` matrix that is not goes on by LDL, and x is the best that was found.
  bool best_effort = false;
  /// The GPUs that a SparseSolver factors on together, by CUDA's numbers; one may be listed twice.
  /// Each is a rank on a thread, with a `memory_limit` of its own. Empty for the current GPU alone.
  std::vector<int> devices{};
};

}  // namespace corbel
