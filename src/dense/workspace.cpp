#include "dense/workspace.hpp"

#include "dense/mesh.hpp"

namespace corbel::cyclic {
namespace {

/// A piece serves requests down to this fraction of its size, since panels shrink step by step.
constexpr Offset most_slack = 8;
/// Small requests share one size.
constexpr Offset least_bytes = 4096;

}  // namespace

void* Pool::take(Offset bytes, const Queue& queue) {
  bytes = std::max(bytes, least_bytes);
  Piece* best = nullptr;
  for (Piece& piece : pieces_) {
    const bool fits = piece.bytes >= bytes && piece.bytes / most_slack <= bytes;
    if (!piece.idle || piece.queue != &queue || !fits) continue;
    if (best == nullptr || piece.bytes < best->bytes) best = &piece;
  }
  if (best != nullptr) {
    best->idle = false;
    return best->memory;
  }

  release_idle(bytes / most_slack, bytes - 1);  // the new piece can serve in their place
  pieces_.reserve(pieces_.size() + 1);
  void* memory = nullptr;
  try {
    memory = backend_.allocate(bytes);
  } catch (const MemoryError&) {
    release_idle();
    memory = backend_.allocate(bytes);
  }
  pieces_.push_back({memory, bytes, &queue, false});
  held_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, held_bytes_);
  return memory;
}

void Pool::give_back(void* memory) noexcept {
  for (Piece& piece : pieces_) piece.idle = piece.idle || piece.memory == memory;
}

void Pool::release_idle(Offset least, Offset most) noexcept {
  std::erase_if(pieces_, [&](const Piece& piece) {
    if (!piece.idle || piece.bytes < least || piece.bytes > most) return false;
    backend_.release(piece.memory, piece.bytes);
    held_bytes_ -= piece.bytes;
    return true;
  });
}

Workspace::Workspace(Mesh& mesh) : Workspace(mesh, mesh.queue()) {}

Workspace::Workspace(Mesh& mesh, const Queue& queue) : pool_(mesh.pool()), queue_(queue) {}

Workspace::~Workspace() {
  for (void* memory : held_) pool_.give_back(memory);
}

Block Workspace::block(Type type, Index rows, Index columns) {
  Block result{nullptr, type, rows, columns};
  if (result.empty()) return result;
  if (result.size() > std::numeric_limits<Offset>::max() / size_of(type)) throw std::bad_alloc();
  held_.push_back(nullptr);
  result.data = held_.back() = pool_.take(result.bytes(), queue_);
  return result;
}

}  // namespace corbel::cyclic
