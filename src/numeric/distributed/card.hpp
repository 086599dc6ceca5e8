// A rank's GPU. This header needs no CUDA toolkit.
#pragma once

#include <variant>

#include "numeric/distributed/site.hpp"
#include "numeric/executor.hpp"

namespace corbel::distributed {

using AnyFactors = std::variant<std::unique_ptr<Factors<float>>, std::unique_ptr<Factors<double>>,
                                std::unique_ptr<Factors<std::complex<float>>>,
                                std::unique_ptr<Factors<std::complex<double>>>>;

/// Its site and its factors draw on one account, work on one stream, and must not outlive it.
class Card {
 public:
  virtual ~Card() = default;

  [[nodiscard]] virtual const Site& site() const = 0;
  /// The limit that was given, or else most of what was free.
  [[nodiscard]] virtual Offset capacity() const = 0;
  [[nodiscard]] virtual Offset held_bytes() const = 0;
  [[nodiscard]] virtual Offset peak_bytes() const = 0;

  [[nodiscard]] virtual AnyFactors resident_factors(Type type,
                                                    std::shared_ptr<const Structure> structure) = 0;
  /// They keep on the host what does not fit in `bytes`, and take their entries from there.
  [[nodiscard]] virtual AnyFactors hybrid_factors(Type type,
                                                  std::shared_ptr<const Structure> structure,
                                                  Offset bytes) = 0;
};

/// The calling thread's current GPU. Throws DeviceError if there is none.
std::unique_ptr<Card> open_card(const ExecutorSettings& settings);

}  // namespace corbel::distributed
