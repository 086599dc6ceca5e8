// Entries on their way from one layout to another.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "dense/mesh.hpp"

namespace corbel::cyclic {

/// Lists of local indices, one for each place of an axis, for Queue::move.
class IndexLists {
 public:
  explicit IndexLists(int places) : lists_(places), uploaded_(places) {}
  /// This rank's indices of `mine`, by their owners in `other`.
  IndexLists(const Axis& mine, const Axis& other);

  void append(int place, Index local) { lists_[place].push_back(local); }
  /// Call after the last `append`.
  void upload(Queue& queue, Workspace& workspace);

  [[nodiscard]] Index count(int place) const { return static_cast<Index>(lists_[place].size()); }
  [[nodiscard]] Block operator[](int place) const { return uploaded_[place]; }

 private:
  std::vector<std::vector<Index>> lists_;
  std::vector<Block> uploaded_;
};

/// B = op(A) on some diagonals of B, in one round of messages. Every rank starts it, and only those
/// that hold entries take part. A may change once it has started.
class Transfer {
 public:
  Transfer(Mesh& mesh, Queue& queue, const Matrix& a, Form form, const Matrix& b,
           Diagonals where = {});
  /// Call once, after which B is ready in the order of the queue.
  void finish();

 private:
  struct Arrival {
    Block block;
    Selection place;
  };

  void start_broadcast(Mesh& mesh, const Matrix& a, const Axis& across);
  void start_exchange(Mesh& mesh, const Matrix& a);

  Queue& queue_;
  Form form_;
  Matrix b_;
  Diagonals where_;
  Workspace workspace_;
  Block assembled_;  ///< B's local entries as A holds them, unless they go straight to B
  std::vector<Arrival> arrivals_;
  comm::Request request_;
};

/// A tall copy of a few rows or columns. Its rows are dealt like a given axis, and every rank has
/// all of its columns. It is filled on the panel queue, and may then be read on either.
class Panel {
 public:
  explicit Panel(Mesh& mesh) : mesh_(mesh) {}

  /// Starts to copy op(A). Nothing may still read the previous contents.
  void start(const Matrix& a, Form form, const Axis& rows);
  /// The same, for an A that will stay as it is, and so may serve as its own copy.
  void start_from_final(const Matrix& a, Form form, const Axis& rows);
  void finish();

  [[nodiscard]] const Matrix& matrix() const { return matrix_; }
  /// This rank's share of some rows.
  [[nodiscard]] Block rows(Index first, Index count) const {
    return matrix_.row_range(first, count).local;
  }
  [[nodiscard]] Block local() const { return matrix_.local; }

 private:
  Mesh& mesh_;
  std::optional<Workspace> workspace_;
  Matrix matrix_;
  std::optional<Transfer> transfer_;
};

// These two are as in algorithms.hpp, on either queue.
void redistribute(Mesh& mesh, Queue& queue, const Matrix& a, const Matrix& b, Form form = {},
                  Diagonals where = {});
void permute(Mesh& mesh, Queue& queue, Side side, std::span<const Index> sources, const Matrix& a);

}  // namespace corbel::cyclic
