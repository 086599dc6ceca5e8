// The check that a new communicator makes of itself.
#pragma once

#include <corbel/communicator.hpp>

#include <string>

namespace corbel::comm {

/// Passes a long message round the ring of ranks, broadcasts one, and sums a short one, in host or
/// device memory. Throws a CommunicationError that names `carrier`, on all ranks, unless the data
/// arrive intact within the endpoint's timeout.
void check_delivery(const Communicator& communicator, bool on_device, const std::string& carrier);

}  // namespace corbel::comm
