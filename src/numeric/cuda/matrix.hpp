// The executor's own copy of A, and of Aᵀ once a product needs it.
#pragma once

#include <memory>

#include "numeric/cuda/residual.hpp"
#include "numeric/cuda/transpose.hpp"
#include "numeric/cuda/values.hpp"

namespace corbel::cuda {

/// Kernels move a complex number in one access, which std::complex is not aligned for.
template <class T>
bool kernels_can_address(const Context& context, const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) % sizeof(T) == 0 && context.can_address(pointer);
}

template <class T>
class DeviceMatrix {
 public:
  DeviceMatrix(Context& context, std::shared_ptr<const Pattern> pattern, const ValueMap& map)
      : context_(context), pattern_(std::move(pattern)), a_(context, *pattern_, map) {}

  [[nodiscard]] Index n() const { return pattern_->n; }
  [[nodiscard]] Offset size() const { return pattern_->size(); }
  [[nodiscard]] const CsrRows& rows() const { return a_.rows.view(); }
  [[nodiscard]] const T* values() const { return a_.values.data(); }

  /// As Executor::load.
  void load(Scratch& scratch, const T* given, bool hermitian, std::span<const double> shift) {
    transposed_is_current_ = false;
    if (a_.map.is_identity()) {
      context_.upload(a_.values.data(), given, size() * sizeof(T));
    } else {
      if (!kernels_can_address<T>(context_, given)) {
        T* copy = scratch.borrow<T>(a_.given);
        context_.upload(copy, given, a_.given * sizeof(T));
        given = copy;
      }
      gather(a_, given, hermitian);
    }
    if (shift.empty()) return;
    double* copy = kept_shift_.data();
    if (copy == nullptr) {
      copy = scratch.borrow<double>(n());
      context_.upload(copy, shift.data(), shift.size_bytes());
    }
    shift_diagonal(context_, rows(), copy, a_.values.data());
  }

  /// Later loads take this shift from device memory, as a graph must.
  void keep_shift(std::span<const double> shift) {
    if (kept_shift_.data() == nullptr) kept_shift_.assign(shift);
  }

  /// For when a graph may change A behind the host's back, or Aᵀ was gathered only in a capture.
  void forget_transposed() { transposed_is_current_ = false; }

  Operand<T> operand(Operation operation) {
    if (operation == Operation::none) return a_.operand(false);
    if (!transposed_) {
      const Transposition host = transpose(*pattern_, context_.threads());
      transposed_ = std::make_unique<Stored>(context_, host.pattern, host.map);
    }
    if (!transposed_is_current_) gather(*transposed_, values(), false);
    transposed_is_current_ = true;
    return transposed_->operand(operation == Operation::conjugate_transpose);
  }

 private:
  struct Stored {
    Stored(Context& context, const Pattern& pattern, const ValueMap& value_map)
        : rows(context, pattern), map(context, value_map), given(value_map.given), values(context) {
      values.reserve(pattern.size());
    }

    [[nodiscard]] Operand<T> operand(bool conjugate) const {
      return {rows.view(), rows.arrivals(), values.data(), conjugate};
    }

    DeviceRows rows;
    DeviceValueMap map;
    Offset given;
    Buffer<T> values;
  };

  void gather(Stored& to, const T* given, bool hermitian) {
    gather_values<T>(context_, to.map, given, hermitian, {to.values.data(), to.values.capacity()});
  }

  Context& context_;
  std::shared_ptr<const Pattern> pattern_;
  Stored a_;
  std::unique_ptr<Stored> transposed_;
  bool transposed_is_current_ = false;
  Buffer<double> kept_shift_{context_};
};

}  // namespace corbel::cuda
