// The ranks' factors of the scaled and permuted A, seen from the rows that each rank owns.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "numeric/distributed/executor/cross.hpp"
#include "numeric/distributed/factors.hpp"

namespace corbel::distributed {

/// A rank's share of the fronts, and the ways to it from the owners of entries and of rows.
struct Assignment {
  /// Collective. Of `structure` it takes the orders alone.
  Assignment(const comm::Group& group, const Cross& cross, const Structure& structure,
             std::shared_ptr<const distribution::Share> its_share, int threads);

  [[nodiscard]] const comm::Route& unknowns() const { return columns ? *columns : rows; }
  [[nodiscard]] Offset bytes() const;

  std::shared_ptr<const distribution::Share> share;
  comm::Route entries;                 ///< from Share::sources
  comm::Route rows;                    ///< from Share::positions to A's rows
  std::optional<comm::Route> columns;  ///< and to its columns, if their order is another
};

/// What the parts of one rank's executor share.
struct RankSetup {
  Communicator communicator;
  std::shared_ptr<const Cross> cross;
  Device device;  ///< that factors
  ExecutorSettings settings;
  std::shared_ptr<cpu::MemoryBudget> budget;  ///< of host memory
};

/// All calls are collective. Values and scalings are those of the cross, and vectors the own rows.
template <class T>
class ScaledFactors {
 public:
  virtual ~ScaledFactors() = default;

  virtual FactorSummary factor(std::span<const T> values, const Scaling& scaling,
                               const FactorRequest& request) = 0;
  /// As Executor::apply_inverse, with the scaling that was factored.
  virtual void apply_inverse(Operation operation, const Scaling& scaling, DenseView<const T> b,
                             DenseView<T> x, bool add) = 0;
  [[nodiscard]] virtual RankFactors& factors() = 0;
};

/// `setup` must outlive the result.
template <class T>
std::unique_ptr<ScaledFactors<T>> make_scaled_factors(const RankSetup& setup,
                                                      std::shared_ptr<const Assignment> assignment,
                                                      Precision precision);

}  // namespace corbel::distributed
