// The device memory that holds a factorization, whichever way it pivoted.
#pragma once

#include "numeric/cuda/context.hpp"
#include "numeric/cuda/factor/arguments.cuh"

namespace corbel::cuda {

template <class T>
class FactorStore {
 public:
  explicit FactorStore(Context& context)
      : factors(context),
        pivots(context),
        signs(context),
        workspace(context),
        context_(context),
        control_(context) {}

  /// Zeroes the tally and `bytes` of counters, with one fill, and returns the counters.
  void* reset(std::size_t bytes) {
    context_.fill(control_.reserve(sizeof(Tally) + bytes), 0, sizeof(Tally) + bytes);
    return control_.data() + sizeof(Tally);
  }

  [[nodiscard]] FactorOutput<T> output() const {
    return {factors.data(), side_size, pivots.data(), signs.data(),
            reinterpret_cast<Tally*>(control_.data())};
  }

  Buffer<T> factors;
  Offset side_size = 0;
  Buffer<T> pivots;
  Buffer<unsigned> signs;
  /// Update blocks while factoring; vectors while solving.
  Buffer<T> workspace;

 private:
  Context& context_;
  Buffer<std::byte> control_;
};

}  // namespace corbel::cuda
