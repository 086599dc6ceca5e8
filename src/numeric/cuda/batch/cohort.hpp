// The members of a batch on the device: their values and scalings, and the forests of their
// factors.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "numeric/cuda/batch/forest.hpp"
#include "numeric/cuda/batch/layouts.hpp"

namespace corbel::cuda::batch {

/// Nothing here waits for the stream, or knows a verdict.
class Cohort {
 public:
  Cohort(Context& context, std::span<const double> shift);

  /// `batch` is given all but its rules, roles, records and `async`.
  void plan(std::span<const Seat> seats, std::span<const SharedPlan> plans,
            std::span<const Index> plan_of_member, Batch& batch);

  void load(const Batch& batch, const Operands& values, bool is_afresh);
  void factor(const Batch& batch);
  /// x <- op(C)⁻¹ x, in the sweeps' vectors.
  void sweep(const SolveArguments& arguments, Operation operation);

  /// Factors definite members by LDL from now on, which shows the ones that are not. Returns
  /// whether that is a change.
  bool give_up_cholesky();
  bool return_to_cholesky();

  /// Where a member's values start, as they were given.
  [[nodiscard]] Offset first_given(Index member) const { return first_given_[member]; }

 private:
  struct Group {
    Method method;
    Index first_member;  ///< in Batch::members
    Index members;
    Offset first_entry;
    Offset first_row;
    std::unique_ptr<Forest> forest;
  };

  Context& context_;
  std::vector<Group> groups_;
  std::vector<Offset> first_given_;
  bool is_new_plan_ = false;
  bool uses_cholesky_ = true;
  DeviceLayouts layouts_{context_};
  Buffer<Member> members_{context_};
  Buffer<double> shift_{context_};
  Buffer<std::byte> values_{context_};
  Buffer<std::byte> entries_{context_};
  Buffer<int> exponents_{context_};
  Buffer<int> steps_{context_};
};

/// The request for a forest's factors.
FactorRequest request_for(Method method, const BatchRules& rules);

}  // namespace corbel::cuda::batch
