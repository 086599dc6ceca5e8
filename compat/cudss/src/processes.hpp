// The processes that share a system in MGMN mode, or one that is alone.
#pragma once

#include <corbel/distributed_solver.hpp>

#include <functional>
#include <optional>

#include "handle.hpp"
#include "matrix.hpp"

namespace corbel::cudss {

/// The addresses that the caller set as CUDSS_DATA_COMM_HOST and CUDSS_DATA_COMM_DEVICE.
struct Communicators {
  void* host = nullptr;
  void* device = nullptr;
};

enum class Coverage { some_rows, all_rows };

/// All processes make each call that is not a plain question.
class Processes {
 public:
  Processes() = default;
  /// Through the handle's communication layer, unless the caller has set no communicator.
  Processes(const cudssContext& handle, Communicators communicators);

  [[nodiscard]] bool are_several() const { return communicator_.has_value(); }
  [[nodiscard]] const Communicator& communicator() const { return communicator_.value(); }

  /// Runs checks of arguments. If they fail on one process they fail on all, so none is left
  /// waiting. The next two may be among them.
  void agree(const std::function<void()>& checks) const;
  /// Whether it holds on any process.
  [[nodiscard]] bool any(bool holds) const;
  /// The rows whose numbers this process has. Without a distribution the first has them all.
  [[nodiscard]] RowRange rows_of(const cudssMatrix& matrix, const char* role,
                                 Coverage coverage) const;

 private:
  std::optional<Communicator> communicator_;
};

}  // namespace corbel::cudss
