// The work on a front that comes in independent pieces, and the team that shares them out.
#pragma once

#include <climits>

#include "kernels/sync.cuh"
#include "kernels/tile_product.cuh"
#include "numeric/cuda/delayed/arguments.cuh"

namespace corbel::cuda::delayed {

/// Columns in one piece of an assembly job.
inline constexpr Index strip_width = 64;

template <class T>
struct alignas(16) TeamMemory {
  TileMemory<T> tiles;
  Front<T> front;
  PlannedFront planned;
  Job job;
  int piece;
};

/// The tiles of a trailing matrix. They keep their places as pivots are taken, for alignment.
template <class T>
struct TrailingTiles {
  Index corner;
  Index down;
  Index across;

  CORBEL_DEVICE TrailingTiles(Index eliminated, Index rows)
      : corner(eliminated / TileShape<T>::columns * TileShape<T>::columns),
        down((rows - corner + TileShape<T>::rows - 1) / TileShape<T>::rows),
        across(schedule::blocks_for(rows - corner)) {}
};

template <class T>
CORBEL_DEVICE void clear_strip(const Front<T>& front, int strip) {
  const Offset end = Offset{min(front.rows, (strip + 1) * strip_width)} * front.stride;
  for (Offset i = Offset{strip} * strip_width * front.stride + thread_index(); i < end;
       i += tile_threads) {
    front.matrix[i] = T(0);
  }
}

/// Adds some columns of what a child has not eliminated. Its delayed rows go after the front's own
/// pivots, so a symmetric entry may have to cross the diagonal.
template <class T>
CORBEL_DEVICE void add_child_strip(const Arguments<T>& arguments, const TeamMemory<T>& memory,
                                   int strip) {
  const Front<T>& front = memory.front;
  const Front<T> child = arguments.fronts[memory.job.child];
  const Index* planned_rows =
      arguments.rows_in_parent + arguments.planned[memory.job.child].first_update;
  const Index own = memory.planned.pivots;
  const auto row_in_front = [&](Index i) {
    if (i < child.candidates) return memory.job.first_delayed + i - child.eliminated;
    const Index row = planned_rows[i - child.candidates];
    return row < own ? row : row + front.candidates - own;
  };
  const bool lu = arguments.rule.is_lu();
  const Index first = child.eliminated + strip * strip_width;
  for (Index j = first + warp_index(); j < min(child.rows, first + strip_width);
       j += warp_count()) {
    const Index column = row_in_front(j);
    for (Index i = (lu ? child.eliminated : j) + lane_index(); i < child.rows; i += warp_size) {
      const Index row = row_in_front(i);
      if (lu || row >= column) {
        front(row, column) += child(i, j);
      } else {
        front(column, row) += conjugate_if(arguments.rule.conjugates(), child(i, j));
      }
    }
  }
}

/// Subtracts the panel's product from one tile of the trailing matrix.
template <class T>
CORBEL_DEVICE void update_tile(const Arguments<T>& arguments, TeamMemory<T>& memory, int piece) {
  using Shape = TileShape<T>;
  const Front<T>& front = memory.front;
  const Index first = memory.job.eliminated;
  const TrailingTiles<T> tiles(first, front.rows);
  const Index row = tiles.corner + piece % tiles.down * Shape::rows;
  const Index column = tiles.corner + piece / tiles.down * Shape::columns;
  const bool lu = arguments.rule.is_lu();
  if (!lu && row + Shape::rows <= column) return;

  TileProduct<T> product(memory.tiles, min(Shape::rows, front.rows - row),
                         min(Shape::columns, front.rows - column), false);
  product.template add<false>(
      {front.left + row, front.right + column, front.stride, 0, nullptr, false}, memory.job.width);
  const auto is_trailing = [&](Index i, Index j) {
    return min(i, j) >= first && max(i, j) < front.rows && (lu || i >= j);
  };
  product.for_each([&](int i, int j, T& sum) {
    if (is_trailing(row + i, column + j)) sum = front(row + i, column + j) - sum;
  });
  product.for_each([&](int i, int j, const T& sum) {
    if (is_trailing(row + i, column + j)) front(row + i, column + j) = sum;
  });
}

/// A thread block's part in its front's team. Pieces are numbered across jobs and claimed ahead of
/// time, so the leader waits only for blocks that already run, and can do without helpers at all.
template <class T>
class Teammate {
 public:
  CORBEL_DEVICE Teammate(const Arguments<T>& arguments, TeamMemory<T>& memory)
      : arguments_(arguments),
        memory_(memory),
        team_(memory.planned.team == none ? nullptr : arguments.teams + memory.planned.team) {}

  /// For the leader: has all pieces of a job done. Begins and ends with a barrier.
  CORBEL_DEVICE void run(const Job& job, int pieces) {
    const bool shared = team_ != nullptr && pieces > 1;
    const int first = published_;
    __syncthreads();
    if (thread_index() == 0) memory_.job = job;
    if (shared) publish_job(job, first + pieces);
    for (int alone = 0;; ++alone) {
      if (shared && claim_ == none) claim_ = claim();
      const int piece = shared ? claim_ - first : alone;
      __syncthreads();
      if (piece >= pieces) break;
      do_piece(piece);
      if (shared) finish_piece();
    }
    if (shared) await(&team_->finished, published_);
  }

  /// For the leader.
  CORBEL_DEVICE void dismiss() {
    if (team_ != nullptr) publish_job({Job::Kind::stop, none, 0, 0, 0}, INT_MAX);
  }

  /// For a helper: does pieces until it is dismissed.
  CORBEL_DEVICE void help(Index front) {
    for (;;) {
      const int claimed = claim();
      await(&team_->published, claimed + 1);
      if (thread_index() == 0) {
        const bool aborted = *static_cast<volatile unsigned*>(&arguments_.output.tally->abort) != 0;
        memory_.job = team_->job;
        if (aborted) memory_.job.kind = Job::Kind::stop;
        memory_.front = arguments_.fronts[front];
        memory_.piece = claimed - team_->first_piece;
      }
      __syncthreads();
      if (memory_.job.kind == Job::Kind::stop) return;
      do_piece(memory_.piece);
      finish_piece();
    }
  }

 private:
  CORBEL_DEVICE void publish_job(const Job& job, int end) {
    if (thread_index() == 0) {
      team_->job = job;
      team_->first_piece = published_;
      release_writes();
      atomicMax(&team_->published, end);
    }
    published_ = end;
  }

  CORBEL_DEVICE int claim() {
    if (thread_index() == 0) memory_.piece = atomicAdd(&team_->claimed, 1);
    __syncthreads();
    return memory_.piece;
  }

  CORBEL_DEVICE void finish_piece() {
    __syncthreads();
    claim_ = none;
    if (thread_index() != 0) return;
    release_writes();
    atomicAdd(&team_->finished, 1);
  }

  CORBEL_DEVICE void await(const int* counter, int target) const {
    if (thread_index() == 0)
      await_count(counter, target, &arguments_.output.tally->abort, long_pause);
    __syncthreads();
  }

  CORBEL_DEVICE void do_piece(int piece) { do_piece_of(arguments_, memory_, piece); }

  /// Kept out of line, so that the leader's own work does not compete for the tile's registers.
  static __device__ __noinline__ void do_piece_of(const Arguments<T>& arguments,
                                                  TeamMemory<T>& memory, int piece) {
    if (memory.job.kind == Job::Kind::clear) {
      clear_strip(memory.front, piece);
    } else if (memory.job.kind == Job::Kind::add_child) {
      add_child_strip(arguments, memory, piece);
    } else {
      update_tile(arguments, memory, piece);
    }
  }

  const Arguments<T>& arguments_;
  TeamMemory<T>& memory_;
  Team* team_;
  int published_ = 0;
  int claim_ = none;
};

}  // namespace corbel::cuda::delayed
