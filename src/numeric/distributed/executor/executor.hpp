// Several ranks as one executor.
#pragma once

#include <memory>

#include "numeric/distributed/executor/scaled_factors.hpp"

namespace corbel::distributed {

/// A and all vectors are in host memory, whatever device factors. Vectors and scalings are the
/// rank's own rows, and values are those of its cross, in pattern order. Calls that need other
/// ranks' data are collective, and their numbers are the same on all.
template <class T>
class RankExecutor : public Executor<T> {
 public:
  /// What the next `plan` takes for its Structure's fronts.
  virtual void assign(std::shared_ptr<const Assignment> assignment) = 0;
};

/// Its `factor` expects finite values.
template <class T>
std::unique_ptr<RankExecutor<T>> make_executor(const Communicator& communicator,
                                               std::shared_ptr<const Cross> cross, Device device,
                                               const ExecutorSettings& settings);

}  // namespace corbel::distributed
