// The inside of a grid: this rank's back end, and the teams of ranks that it talks to.
#pragma once

#include <deque>
#include <memory>
#include <span>

#include "comm/group.hpp"
#include "dense/workspace.hpp"

namespace corbel::cyclic {

/// A block with no gaps, for or from a member of a team.
struct Parcel {
  int peer;
  Block block;
};

/// Operations of some ranks on blocks with no gaps, in the order of a queue. With one member they
/// cost nothing; with more, the host may wait for the queue.
class Team {
 public:
  Team(Mesh& mesh, comm::Group group) : mesh_(mesh), group_(std::move(group)) {}

  [[nodiscard]] int rank() const { return group_.rank(); }
  [[nodiscard]] int size() const { return group_.size(); }
  /// For the host's own data.
  [[nodiscard]] const comm::Group& group() const { return group_; }

  void broadcast(Queue& queue, Block block, int root) const {
    start_broadcast(queue, block, root).wait();
  }
  [[nodiscard]] comm::Request start_broadcast(Queue& queue, Block block, int root) const;
  /// A rank does not name itself.
  void exchange(Queue& queue, std::span<const Parcel> sends,
                std::span<const Parcel> receives) const {
    start_exchange(queue, sends, receives).wait();
  }
  [[nodiscard]] comm::Request start_exchange(Queue& queue, std::span<const Parcel> sends,
                                             std::span<const Parcel> receives) const;
  /// In place, and to the same bits on every member.
  void sum(Queue& queue, Block block) const;
  /// `all` has a column for each member, of which this one has filled in its own.
  void all_gather(Queue& queue, Block all) const;

 private:
  [[nodiscard]] comm::Place place(const Queue& queue) const;

  Mesh& mesh_;
  comm::Group group_;
};

class Mesh {
 public:
  Mesh(const Communicator& communicator, int rows, int columns, dense::GridOrder order,
       std::unique_ptr<Backend> backend);
  /// Over some of the communicator's ranks, which then go by their numbers in `group`.
  Mesh(Communicator communicator, const comm::Group& group, int rows, int columns,
       dense::GridOrder order, std::unique_ptr<Backend> backend);
  Mesh(const Mesh&) = delete;
  Mesh& operator=(const Mesh&) = delete;

  /// Throws InputError if the grid was moved from.
  static Mesh& of(const dense::Grid& grid);
  /// The public face of a mesh with any back end.
  static dense::Grid into_grid(std::unique_ptr<Mesh> mesh) { return dense::Grid(std::move(mesh)); }

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] Backend& backend() { return *backend_; }
  [[nodiscard]] Queue& queue() { return backend_->main_queue(); }
  [[nodiscard]] Pool& pool() { return pool_; }

  // Axes for new matrices. A matrix over all ranks in one dimension, `rank_axis`, and whole in the
  // other, lies on a P x 1 or 1 x P grid, and every algorithm takes it.

  /// `size` indices in blocks over the grid's rows, its columns, or all ranks.
  [[nodiscard]] Axis row_axis(Index size, Index block) const { return rows_.dealt(size, block); }
  [[nodiscard]] Axis column_axis(Index size, Index block) const {
    return columns_.dealt(size, block);
  }
  [[nodiscard]] Axis rank_axis(Index size, Index block) const {
    return {size, block, 0, 0, all().size(), all().rank(), 1};
  }

  [[nodiscard]] const Team& all() const { return teams_.front(); }
  /// The ranks that share out an axis with this one, numbered by their places on it.
  [[nodiscard]] const Team& team(const Axis& axis);

  /// Routines start after the work on this stream.
  CUstream_st* stream = nullptr;

 private:
  Communicator communicator_;
  std::unique_ptr<Backend> backend_;
  Pool pool_;
  Axis rows_;
  Axis columns_;
  std::deque<Team> teams_;
  std::vector<Axis> team_axes_;  ///< one for each team
};

}  // namespace corbel::cyclic
