// From a transport to a communicator that has been checked, with a route for device data.
#pragma once

#include <corbel/communicator.hpp>

#include <memory>

#include "comm/transport.hpp"

namespace corbel::comm {

/// The seconds that `options` come to. Throws InputError if they make no sense.
double creation_timeout(const CommunicatorOptions& options);

/// All ranks call it together. `nccl` is the caller's, for device data.
Communicator connect(std::unique_ptr<Transport> transport, const CommunicatorOptions& options,
                     ncclComm* nccl = nullptr);

}  // namespace corbel::comm
