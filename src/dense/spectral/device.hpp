// Runs jobs on a mesh's device, in the order of its main queue.
#pragma once

#include <span>

#include "dense/mesh.hpp"
#include "dense/spectral/kernels.hpp"

namespace corbel::cyclic::spectral {

/// A block as jobs address it. That holds until the queue is given more work.
inline Block exposed(Mesh& mesh, Block block) {
  if (block.data != nullptr) block.data = mesh.queue().expose(block.data);
  return block;
}
inline Matrix exposed(Mesh& mesh, const Matrix& a) {
  return {exposed(mesh, a.local), a.rows, a.columns};
}

inline void run(Mesh& mesh, const MergeJob& job) {
  mesh.backend().device() == Device::gpu ? run_on_gpu(mesh.queue().stream(), job) : run_on_cpu(job);
}
inline void run(Mesh& mesh, Type type, const ReductionJob& job) {
  mesh.backend().device() == Device::gpu ? run_on_gpu(mesh.queue().stream(), type, job)
                                         : run_on_cpu(type, job);
}

/// Host records that are made of whole doubles, as a column to upload or download.
template <class Record>
Block as_doubles(std::span<const Record> records) {
  static_assert(sizeof(Record) % sizeof(double) == 0);
  return {const_cast<Record*>(records.data()), Type::real_double,
          static_cast<Index>(records.size() * sizeof(Record) / sizeof(double)), 1};
}

/// Uploads indices to the start of `room`, and returns that part of it.
inline Block upload_indices(Queue& queue, std::span<const Index> indices, Block room) {
  const Block part = room.shaped(static_cast<Index>(indices.size()), 1);
  queue.upload(Block::of(indices.data(), part.rows), part);
  return part;
}

}  // namespace corbel::cyclic::spectral
