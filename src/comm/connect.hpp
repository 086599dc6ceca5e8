// From a transport to a communicator that has been checked, with a route for device data.
#pragma once

#include <corbel/communicator.hpp>

#include <memory>

#include "comm/transport.hpp"

namespace corbel::comm {

struct Connection {
  CommunicatorOptions options;
  bool deals_gpus = false;   ///< the ranks on a host take its GPUs in turn
  ncclComm* nccl = nullptr;  ///< the caller's, for device data
};

/// The seconds that `options` come to. Throws InputError if they make no sense.
double creation_timeout(const CommunicatorOptions& options);

/// All ranks call it together.
Communicator connect(std::unique_ptr<Transport> transport, const Connection& connection);

}  // namespace corbel::comm
