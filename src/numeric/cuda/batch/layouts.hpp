// The patterns and maps of a batch in device memory: once for each plan, not for each member.
#pragma once

#include <span>

#include "numeric/cuda/batch/arguments.hpp"

namespace corbel::cuda::batch {

class DeviceLayouts {
 public:
  explicit DeviceLayouts(Context& context)
      : context_(context), indices_(context), layouts_(context) {}

  /// Returns a Layout for each plan.
  const Layout* assign(std::span<const SharedPlan> plans, ScalarType scalar);

 private:
  Context& context_;
  Buffer<Index> indices_;
  Buffer<Layout> layouts_;
};

}  // namespace corbel::cuda::batch
