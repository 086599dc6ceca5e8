// A Record that kernels keep in device memory, so that a replayed graph adds to it too.
#pragma once

#include "numeric/cuda/factors.hpp"
#include "numeric/cuda/residual.hpp"
#include "numeric/cuda/scaling.hpp"
#include "numeric/queue.hpp"

namespace corbel::cuda {

/// What an enqueued factorization leaves in device memory.
struct DeviceOutcome {
  const Tally* tally;
  FirstPlace* non_finite;
  /// `summarize` for the factors' type.
  FactorSummary (*summarize)(const Tally&, Method, Pivoting);
};

class DeviceRecord {
 public:
  /// The layout in device memory.
  struct Figures;

  explicit DeviceRecord(Context& context) : context_(context), figures_(context) {}

  /// Also leaves `no_place` in the outcome's `non_finite`.
  void add_factorization(const DeviceOutcome& outcome, Method method);
  /// As Queue::enqueue_check says, for the residuals `r`, seen as 32-bit words.
  void add_check(const DeviceResiduals& residuals, DenseView<unsigned> r, CheckStep step);
  /// Waits for the stream. All factorizations since the last call must have been of one method.
  Record take();

 private:
  Figures* figures();

  Context& context_;
  Buffer<std::byte> figures_;
  Method method_ = Method::cholesky;
  decltype(DeviceOutcome::summarize) summarize_ = nullptr;
};

}  // namespace corbel::cuda
