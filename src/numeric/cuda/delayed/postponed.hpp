// The rows and columns that were delayed past a border, and their passage through the sweeps.
#pragma once

#include "numeric/cuda/moves.hpp"
#include "numeric/cuda/solve/sweeps.hpp"

namespace corbel::cuda {

template <class T>
class PostponedLines {
 public:
  explicit PostponedLines(Context& context) : context_(context) {}

  [[nodiscard]] const Postponed& lines() const { return lines_; }
  void clear() { lines_ = {}; }

  /// They are the update rows of the last panel that come before the border.
  void find(const Elimination& elimination, Index border) {
    clear();
    const Index updates = border == 0 ? 0 : elimination.panels.back().updates;
    if (updates == border) return;
    const Array<Index>& rows = elimination.sides.front().positions;
    const Array<Index>& columns = elimination.sides.back().positions;
    lines_ = {{rows.end() - updates, rows.end() - border},
              {columns.end() - updates, columns.end() - border}};
    rows_.assign(lines_.rows);
    columns_.assign(lines_.columns);
  }

  /// A forward sweep marks the places of the rows that it eliminates as unpublished, but a backward
  /// one waits at those of the columns. So this marks the first `pivots` rows of x again, except
  /// for the postponed unknowns.
  void prepare_backward(T* x, Index pivots, int count, Operation operation) {
    if (lines_.rows == lines_.columns) return;
    const Index* unknowns = operation == Operation::none ? columns_.data() : rows_.data();
    T* kept = kept_.reserve(Offset{lines_.size()} * count);
    move_rows<T>(context_, {.rows = lines_.size(), .sources = unknowns}, {x, count, 1},
                 {kept, count, 1}, count);
    context_.fill(x, unpublished_byte, sizeof(T) * pivots * count);
    move_rows<T>(context_, {.rows = lines_.size(), .targets = unknowns}, {kept, count, 1},
                 {x, count, 1}, count);
  }

 private:
  Context& context_;
  Postponed lines_;
  Buffer<Index> rows_{context_};
  Buffer<Index> columns_{context_};
  Buffer<T> kept_{context_};
};

}  // namespace corbel::cuda
