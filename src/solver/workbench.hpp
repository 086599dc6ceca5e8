// An executor, with the vectors that solves keep in its memory.
#pragma once

#include <memory>
#include <utility>

#include "numeric/cuda/executor.hpp"
#include "numeric/executor.hpp"

namespace corbel {

/// Columns [first, first + count) of a matrix.
template <class T>
DenseView<T> columns_of(DenseView<T> matrix, Offset first, Offset count = 1) {
  return {matrix.data + first * matrix.stride, matrix.rows, count, matrix.stride};
}

/// Columns in an executor's memory. It only ever grows, so repeated solves allocate nothing.
template <class T>
class Block {
 public:
  Block(Executor<T>& executor, Index rows) : executor_(&executor), rows_(rows) {}

  /// The contents are lost if it grows.
  DenseView<T> reserve(Offset columns) {
    if (columns > capacity_) {
      capacity_ = 0;
      storage_.reset();
      storage_ = executor_->allocate(static_cast<std::size_t>(rows_ * columns) * sizeof(T));
      capacity_ = columns;
    }
    return {static_cast<T*>(storage_.get()), rows_, columns, rows_};
  }

 private:
  Executor<T>* executor_;
  Offset rows_;
  Offset capacity_ = 0;
  Storage storage_;
};

template <class T>
struct Workbench {
  Workbench(std::unique_ptr<Executor<T>> owned, Index rows, Device where, CUstream_st* on_stream)
      : executor(std::move(owned)), n(rows), device(where), stream(on_stream) {}

  /// Whether the executor can work on the caller's memory in place.
  [[nodiscard]] bool reaches(const void* pointer) const {
    return device == Device::gpu ? executor->can_address(pointer)
                                 : !cuda::is_device_memory(pointer);
  }

  /// Copies between the executor's memory and the caller's, wherever that is.
  void copy(DenseView<const T> from, DenseView<T> to) const {
    if (device == Device::gpu || (reaches(from.data) && reaches(to.data))) {
      executor->copy(from, to);
      return;
    }
    for (Offset k = 0; k < from.columns; ++k) {
      cuda::copy_bytes(columns_of(to, k).data, columns_of(from, k).data, n * sizeof(T), stream);
    }
  }

  std::unique_ptr<Executor<T>> executor;
  Index n;
  Device device;
  CUstream_st* stream;
  /// Scratch, which any step of a solve may overwrite once it owns it.
  Block<T> b{*executor, n};
  Block<T> x{*executor, n};
  Block<T> r{*executor, n};
};

}  // namespace corbel
