// An executor, with the vectors that solves keep in its memory.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "numeric/cuda/executor.hpp"
#include "numeric/executor.hpp"
#include "solver/fellows.hpp"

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

/// An array from the host, in an executor's memory. It only ever grows.
template <class T, class Element>
class Table {
 public:
  explicit Table(Executor<T>& executor) : executor_(&executor) {}

  const Element* assign(std::span<const Element> host) {
    if (host.size() > capacity_) {
      capacity_ = 0;
      storage_.reset();
      storage_ = executor_->allocate(host.size_bytes());
      capacity_ = host.size();
    }
    executor_->upload(storage_.get(), host.data(), host.size_bytes());
    return data();
  }

  [[nodiscard]] const Element* data() const { return static_cast<const Element*>(storage_.get()); }

 private:
  Executor<T>* executor_;
  std::size_t capacity_ = 0;
  Storage storage_;
};

template <class T>
struct Workbench {
  Workbench(std::unique_ptr<Executor<T>> owned, Index rows, Index border_size, Device where,
            CUstream_st* on_stream)
      : executor(std::move(owned)), n(rows), q(border_size), device(where), stream(on_stream) {}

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
    if (from.stride == from.rows && to.stride == to.rows)
      from = {from.data, from.rows * from.columns};
    for (Offset k = 0; k < from.columns; ++k) {
      cuda::copy_bytes(columns_of(to, k).data, columns_of(from, k).data, from.rows * sizeof(T),
                       stream);
    }
  }

  /// The caller's array if the executor can work on it, and otherwise a copy in `block`.
  DenseView<const T> stage(DenseView<const T> given, Block<T>& block) const {
    if (reaches(given.data)) return given;
    const DenseView<T> staged = block.reserve(given.columns);
    copy(given, staged);
    return staged;
  }

  /// One column of a block in the executor's memory.
  [[nodiscard]] std::vector<T> download(DenseView<const T> block, Offset column) const {
    std::vector<T> host(block.rows);
    executor->copy(columns_of(block, column), {host.data(), block.rows});
    return host;
  }

  std::unique_ptr<Executor<T>> executor;
  Index n;  ///< the rows of a vector that this rank holds
  Index q;  ///< the rows of the border
  Device device;
  CUstream_st* stream;
  Fellows fellows;
  /// Scratch, which any step of a solve may overwrite once it owns it.
  Block<T> b{*executor, n};
  Block<T> x{*executor, n};
  Block<T> r{*executor, n};
  Block<T> border_part{*executor, q};

  /// Of the last factorization. It is scaled like the factors until SchurComplement has seen it.
  Block<T> schur{*executor, q};
  Table<T, Index> border_rows{*executor};
  Table<T, DoubleOf<T>> border_scales{*executor};
  /// What SolveSteps keeps.
  Table<T, Index> step_indices{*executor};
  Table<T, DoubleOf<T>> step_weights{*executor};
};

}  // namespace corbel
