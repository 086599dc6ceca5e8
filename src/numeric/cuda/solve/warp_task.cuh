// A whole front of at most 32 pivots, swept by one warp, 32 rows at a time.
#pragma once

#include "numeric/cuda/solve/front_sweep.cuh"

namespace corbel::cuda {

template <class T, bool Wide, Direction direction>
class WarpTask {
  static constexpr int height = schedule::warp_front_pivots;

 public:
  struct Memory {
    T stage[height * vector_stride<Wide>];
    schedule::SweepFront front;
  };

  CORBEL_DEVICE WarpTask(const SweepArguments<T>& arguments, Memory& memory)
      : arguments_(arguments),
        panel_(memory.front.panel),
        sweep_(arguments, memory.front, 0),
        stage_(memory.stage) {
    // The warp's time is a chain of round trips, and these make the later ones short.
    const schedule::SweepFront& front = memory.front;
    prefetch_range(arguments.factors + panel_.start, panel_.pivots * panel_.height);
    if constexpr (direction == Direction::forward) {
      prefetch_range(arguments.inbox_ends + front.first_row, panel_.rows());
      prefetch_range(arguments.inbox_slots + front.first_row, panel_.rows());
    } else {
      prefetch_range(arguments.positions + front.first_row, panel_.rows());
    }
  }

  CORBEL_DEVICE void run() {
    if constexpr (direction == Direction::forward) {
      forward();
    } else if (panel_.pivots > 0) {
      backward();
    }
  }

 private:
  CORBEL_DEVICE void forward() {
    if (panel_.pivots > 0) {
      sweep_.start_forward(sweep_.route(pivot_rows()), true);
      divide();
      sweep_.publish_sums(arguments_.y, sweep_.eliminated(pivot_rows()));
      sweep_.sums.stage_sums(stage_, true);
    }
    for (int first = 0; first < panel_.updates; first += height) {
      const auto route = sweep_.route(update_rows(first));
      sweep_.start_forward(route, false);
      if (panel_.pivots > 0) multiply(update_rows(first));
      sweep_.pass_on(route.place);
    }
  }

  CORBEL_DEVICE void backward() {
    sweep_.start_backward(pivot_rows());
    // The last rows were solved first.
    for (int first = schedule::round_up(panel_.updates, height) - height; first >= 0;
         first -= height) {
      sweep_.sums.stage_negated(stage_, arguments_.x, sweep_.positions(update_rows(first)), false);
      multiply(update_rows(first));
    }
    const auto own = sweep_.positions(pivot_rows());
    divide();
    sweep_.publish_sums(arguments_.x, own);
  }

  template <class Element>
  static CORBEL_DEVICE void prefetch_range(const Element* first, int count) {
    constexpr int line = cache_line_bytes / sizeof(Element);
    for (int i = lane_index() * line; i < count; i += warp_size * line) prefetch(first + i);
  }

  [[nodiscard]] CORBEL_DEVICE RowRange pivot_rows() const { return {0, 0, panel_.pivots}; }
  [[nodiscard]] CORBEL_DEVICE RowRange update_rows(int first) const {
    return {panel_.pivots + first, panel_.update_row + first, min(height, panel_.updates - first)};
  }

  CORBEL_DEVICE void multiply(RowRange rows) {
    constexpr int steps = sizeof(T) <= 8 ? 4 : 2;
    const Operand<T> matrix{arguments_.factors + panel_.start + rows.stored, panel_.height,
                            rows.size, panel_.pivots};
    const int terms = direction == Direction::forward ? matrix.columns : matrix.rows;
    __syncwarp();
#pragma unroll 1
    for (int first = 0; first < terms; first += 4 * steps) {
      sweep_.sums.add_product(sweep_.sums.template load<steps>(matrix, first), stage_, first);
    }
    __syncwarp();
  }

  CORBEL_DEVICE void divide() {
    sweep_.stage_sums(stage_);
    multiply(pivot_rows());
  }

  const SweepArguments<T>& arguments_;
  const schedule::Panel& panel_;
  FrontSweep<T, Wide, direction, height / 8> sweep_;
  T* stage_;
};

}  // namespace corbel::cuda
