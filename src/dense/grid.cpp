// The public grid, and the arithmetic of layouts.
#include <fmt/core.h>

#include "dense/mesh.hpp"

namespace corbel::dense {
namespace {

using cyclic::Mesh;

std::unique_ptr<cyclic::Backend> choose_backend(const comm::Group& all, Device device) {
  if (device == Device::gpu) return cyclic::make_gpu_backend();
  if (device == Device::automatic) {
    try {
      std::unique_ptr<cyclic::Backend> backend;
      all.agree([&] { backend = cyclic::make_gpu_backend(); });
      return backend;
    } catch (const DeviceError&) {
      // All ranks are here, and take the CPU together.
    }
  }
  return cyclic::make_cpu_backend();
}

/// How many blocks come before the first that `rank` holds.
std::int64_t turn_of(std::int64_t index, std::int64_t block, int rank, int source, int ranks) {
  if (index < 0 || block < 1 || rank < 0 || rank >= ranks || source < 0 || source >= ranks) {
    throw InputError(fmt::format(
        "a size or index of {}, in blocks of {}, for rank {} of {} with source {}, is no layout: "
        "none may be negative, the block not 0, and rank and source must be below the ranks",
        index, block, rank, ranks, source));
  }
  return (std::int64_t{rank} - source + ranks) % ranks;
}

}  // namespace

Grid::Grid(const Communicator& communicator, int rows, int columns, const GridOptions& options) {
  comm::together(communicator, [&] {
    if (rows < 1 || columns < 1 || std::int64_t{rows} * columns != communicator.size()) {
      throw InputError(fmt::format("a grid of {} x {} does not fit {} ranks; it must use each once",
                                   rows, columns, communicator.size()));
    }
    const auto order = static_cast<int>(options.order);
    const auto device = static_cast<int>(options.device);
    if (order < 0 || order > 1 || device < 0 || device > static_cast<int>(Device::gpu)) {
      throw InputError("the grid's order or device names no choice");
    }
    const comm::Group all(communicator);
    all.require_same("Grid", {{"the rows", rows}, {"the order", order}, {"the device", device}});
    mesh_ = std::make_unique<Mesh>(communicator, rows, columns, options.order,
                                   choose_backend(all, options.device));
    mesh_->stream = options.stream;
  });
}

Grid::Grid(std::unique_ptr<Mesh> mesh) : mesh_(std::move(mesh)) {}
Grid::Grid(Grid&&) noexcept = default;
Grid& Grid::operator=(Grid&&) noexcept = default;
Grid::~Grid() = default;

int Grid::rows() const { return Mesh::of(*this).row_axis(0, 1).ranks; }
int Grid::columns() const { return Mesh::of(*this).column_axis(0, 1).ranks; }
int Grid::row() const { return Mesh::of(*this).row_axis(0, 1).rank; }
int Grid::column() const { return Mesh::of(*this).column_axis(0, 1).rank; }
Device Grid::device() const { return Mesh::of(*this).backend().device(); }
void Grid::set_stream(CUstream_st* stream) { Mesh::of(*this).stream = stream; }
void Grid::release_workspace() { Mesh::of(*this).pool().release_idle(); }

Usage Grid::usage() const {
  Mesh& mesh = Mesh::of(*this);
  return {mesh.queue().flops() + mesh.backend().panel_queue().flops(), mesh.pool().peak_bytes()};
}

void Grid::reset_usage() {
  Mesh& mesh = Mesh::of(*this);
  mesh.queue().reset_flops();
  mesh.backend().panel_queue().reset_flops();
  mesh.pool().reset_peak();
}

std::int64_t local_count(std::int64_t size, std::int64_t block, int rank, int source, int ranks) {
  const std::int64_t turn = turn_of(size, block, rank, source, ranks);
  const std::int64_t blocks = size / block;
  const std::int64_t whole = blocks / ranks + (turn < blocks % ranks ? 1 : 0);
  return whole * block + (turn == blocks % ranks ? size % block : 0);
}

std::int64_t global_index(std::int64_t local, std::int64_t block, int rank, int source, int ranks) {
  const std::int64_t turn = turn_of(local, block, rank, source, ranks);
  return (local / block * ranks + turn) * block + local % block;
}

std::int64_t local_rows(const Grid& grid, const Layout& layout) {
  return local_count(layout.rows, layout.row_block, grid.row(), layout.row_source, grid.rows());
}

std::int64_t local_columns(const Grid& grid, const Layout& layout) {
  return local_count(layout.columns, layout.column_block, grid.column(), layout.column_source,
                     grid.columns());
}

}  // namespace corbel::dense
