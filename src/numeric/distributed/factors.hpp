// One rank's part of the factors of a matrix that several ranks factor together.
#pragma once

#include <corbel/communicator.hpp>

#include <memory>

#include "dense/matrix.hpp"
#include "numeric/cpu/memory.hpp"
#include "numeric/executor.hpp"
#include "symbolic/distribution/share.hpp"

namespace corbel::distributed {

/// This rank's use of memory, in bytes. The MemoryBudget counts its host memory, except for what
/// hybrid subtrees keep there.
struct MemoryUse {
  Offset device_peak = 0;  ///< 0 on a CPU
  /// The most that a GPU's rank kept on the host because the device had no room for it.
  Offset spilled = 0;
};

/// This rank's part of one factorization.
struct Effort {
  /// Operations on scalars: counted in top fronts, and as analysed in subtrees.
  double flops = 0;
  Offset sent_bytes = 0;
};

/// Entries and vectors are in host memory, whatever the device, and of the scalar type that the
/// factors were made for. `factor` and `solve` are collective, and fail on all ranks or none.
class RankFactors {
 public:
  virtual ~RankFactors() = default;

  /// Takes the values that Share::sources lists. The summary is that of the whole matrix, the same
  /// on all ranks. Subtrees on a GPU may pivot locally, with `for_local_pivoting(request)`; the
  /// summary says so if any did. Top fronts always delay.
  virtual FactorSummary factor(const void* entries, const FactorRequest& request) = 0;
  /// x <- op(C)⁻¹ x for any number of vectors, which are interleaved over Share::positions.
  virtual void solve(void* x, int count, Operation operation) = 0;
  /// Of the whole matrix, the same on all ranks. Collective.
  [[nodiscard]] virtual Determinant determinant() = 0;

  [[nodiscard]] virtual MemoryUse memory_use() const = 0;
  /// Of the last `factor`.
  [[nodiscard]] virtual Effort effort() const = 0;
};

/// Not collective. `device` is `cpu` or `gpu`, the same on all ranks, and a GPU is the calling
/// thread's current one. `settings.memory_limit` bounds a GPU's memory, and `host` the rest. Work
/// runs on streams of its own, and is finished when a call returns.
std::unique_ptr<RankFactors> make_factors(const Communicator& communicator,
                                          std::shared_ptr<const distribution::Share> share,
                                          cyclic::Type type, Device device,
                                          const ExecutorSettings& settings,
                                          std::shared_ptr<cpu::MemoryBudget> host);

}  // namespace corbel::distributed
