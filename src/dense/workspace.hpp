// Temporary blocks and matrices in the back end's memory.
#pragma once

#include <vector>

#include "dense/backend.hpp"

namespace corbel::cyclic {

/// Keeps memory for reuse, since a GPU waits for all its work whenever it frees any.
class Pool {
 public:
  explicit Pool(Backend& backend) : backend_(backend) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { release_idle(); }

  /// Memory that no work on another queue still uses.
  [[nodiscard]] void* take(Offset bytes, const Queue& queue);
  void give_back(void* memory) noexcept;
  /// Frees the idle pieces of `least` to `most` bytes.
  void release_idle(Offset least = 0, Offset most = std::numeric_limits<Offset>::max()) noexcept;
  [[nodiscard]] Offset held_bytes() const { return held_bytes_; }

  /// The most that was held at once, in use or idle.
  [[nodiscard]] Offset peak_bytes() const { return peak_bytes_; }
  void reset_peak() { peak_bytes_ = held_bytes_; }

 private:
  struct Piece {
    void* memory;
    Offset bytes;
    const Queue* queue;
    bool idle;
  };

  Backend& backend_;
  std::vector<Piece> pieces_;
  Offset held_bytes_ = 0;
  Offset peak_bytes_ = 0;
};

class Mesh;

/// Owns what it hands out, none of which is initialized. Its memory is reused in the order of one
/// queue, the main one unless another is named, so it may die before the work has run.
class Workspace {
 public:
  explicit Workspace(Mesh& mesh);
  Workspace(Mesh& mesh, const Queue& queue);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// Has no gaps. Not collective. Throws MemoryError.
  [[nodiscard]] Block block(Type type, Index rows, Index columns = 1);
  [[nodiscard]] Matrix matrix(Type type, const Axis& rows, const Axis& columns) {
    return {block(type, rows.local_size(), columns.local_size()), rows, columns};
  }

 private:
  Pool& pool_;
  const Queue& queue_;
  std::vector<void*> held_;
};

}  // namespace corbel::cyclic
