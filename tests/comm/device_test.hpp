// The check of device data that every route must pass.
#pragma once

#include "ranks.hpp"

namespace corbel::test {

/// Runs collective operations on device memory, with and without a rank that fails among them.
void exercise_device_data(const Communicator& communicator);

}  // namespace corbel::test
