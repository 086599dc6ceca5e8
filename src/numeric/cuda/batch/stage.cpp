#include "numeric/cuda/batch/stage.hpp"

#include <cstdint>

namespace corbel::cuda::batch {

/// Kernels move a complex number in one access, which std::complex is not aligned for.
bool Stage::is_reachable(const void* data) const {
  return reinterpret_cast<std::uintptr_t>(data) % type_.bytes == 0 && context_.can_address(data);
}

Operands Stage::place(const Operands& operands, std::span<const Seat> seats, const Stage* twin) {
  given_.clear();
  placed_.clear();
  pieces_.clear();
  const bool is_listed = operands.packing == Operands::Packing::listed;
  if (is_ready(operands)) return operands;
  if (seats.empty()) return {};

  given_.resize(seats.back().member + 1);
  placed_.resize(given_.size());
  const auto bytes_of = [&](AnyColumns view) { return view.rows * view.columns * type_.bytes; };
  Offset bytes = 0;
  for (const Seat& seat : seats) {
    const AnyColumns view = given_[seat.member] = operands.of(seat, type_);
    AnyColumns& placed = placed_[seat.member];
    if (twin != nullptr && !twin->given_.empty() && twin->given_[seat.member].data == view.data) {
      placed = twin->placed_[seat.member];
    } else if (bytes_of(view) == 0 || (is_listed && is_reachable(view.data))) {
      placed = view;
    } else {
      placed = {nullptr, view.rows, view.columns};
      bytes += bytes_of(view);
    }
  }
  std::byte* next = copies_.reserve(bytes);
  for (const Seat& seat : seats) {
    AnyColumns& placed = placed_[seat.member];
    if (bytes_of(placed) == 0) continue;
    if (placed.data == nullptr) placed.data = std::exchange(next, next + bytes_of(placed));
    // Members of a list may have been allocated one by one, and no copy may span two allocations.
    const AnyColumns given = given_[seat.member];
    if (placed.data != given.data) add_piece(given, placed.data, !is_listed);
  }
  return {.each = table_.assign(placed_)};
}

void Stage::add_piece(AnyColumns given, void* copy, bool may_join) {
  if (given.columns == 1 || given.stride == given.rows) {
    given = {given.data, given.rows * given.columns};
  }
  if (may_join && !pieces_.empty() && given.columns == 1 && pieces_.back().given.columns == 1) {
    Piece& last = pieces_.back();
    const Offset bytes = last.given.rows * type_.bytes;
    if (static_cast<std::byte*>(last.given.data) + bytes == given.data &&
        static_cast<std::byte*>(last.copy) + bytes == copy) {
      last.given = {last.given.data, last.given.rows + given.rows};
      return;
    }
  }
  pieces_.push_back({given, copy});
}

void Stage::upload() {
  for (const auto& [given, copy] : pieces_) {
    const Offset bytes = given.rows * type_.bytes;
    context_.copy(copy, bytes, given.data, given.stride * type_.bytes, bytes, given.columns);
  }
}

void Stage::download() {
  for (const auto& [given, copy] : pieces_) {
    const Offset bytes = given.rows * type_.bytes;
    context_.copy(given.data, given.stride * type_.bytes, copy, bytes, bytes, given.columns);
  }
}

}  // namespace corbel::cuda::batch
