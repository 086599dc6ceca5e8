// The steps of a solve, one at a time, by the factors of <corbel/factorization.hpp>.
#pragma once

#include <corbel/factorization.hpp>

#include <optional>

#include "solver/engine.hpp"

namespace corbel {

/// Each device has its own form of the factors. Moves of rows on either side of its sweeps make up
/// the difference. Their tables are made on the host, once for each factorization and operation.
template <class T>
class SolveSteps {
 public:
  explicit SolveSteps(Engine<T>& engine) : engine_(engine) {}

  /// The factors must be exact, and the operands checked.
  void apply(SolveStep first, SolveStep last, Operation operation, DenseView<const T> b,
             DenseView<T> x);

 private:
  void make_tables(Operation operation);
  void apply_panel(SolveStep first, SolveStep last, Operation operation, DenseView<const T> b,
                   DenseView<T> x);

  Engine<T>& engine_;
  /// The System::factorizations and the operation that the tables are for.
  std::optional<std::pair<Offset, Operation>> tabled_;
};

}  // namespace corbel
