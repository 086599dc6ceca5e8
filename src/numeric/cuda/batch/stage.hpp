// Makes an operand of a batch reachable by kernels. What is not in the device's memory is copied,
// as one piece where packed members lie end to end.
#pragma once

#include <span>
#include <vector>

#include "numeric/cuda/batch/arguments.hpp"

namespace corbel::cuda::batch {

class Stage {
 public:
  Stage(Context& context, ScalarType type)
      : context_(context), type_(type), copies_(context), table_(context) {}

  /// Whether the operand is packed and in the device's memory, so that placing it takes no work.
  [[nodiscard]] bool is_ready(const Operands& operands) const {
    return operands.packing != Operands::Packing::listed && is_reachable(operands.all.data);
  }
  /// The operand as kernels are to see it, for these members. A member whose data is that of `twin`
  /// shares the twin's copy.
  Operands place(const Operands& operands, std::span<const Seat> seats,
                 const Stage* twin = nullptr);
  void upload();
  /// Waits for the stream, if there are copies.
  void download();

 private:
  /// Some of the caller's columns, and their copy, which has no gaps.
  struct Piece {
    AnyColumns given;
    void* copy;
  };

  [[nodiscard]] bool is_reachable(const void* data) const;
  void add_piece(AnyColumns given, void* copy, bool may_join);

  Context& context_;
  ScalarType type_;
  /// By member. Both are empty if the operand needed no work.
  std::vector<AnyColumns> given_;
  std::vector<AnyColumns> placed_;
  std::vector<Piece> pieces_;
  Buffer<std::byte> copies_;
  Buffer<AnyColumns> table_;
};

}  // namespace corbel::cuda::batch
