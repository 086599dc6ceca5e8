// A transport made of nothing but an allgather, which is all that CAL and NCCL hand over.
//
// Whenever a rank waits, it joins a round in which all ranks publish all that they have to send.
// Every routine ends in a wait for all ranks, so none is missed for long, and all end in the same
// round. Each rank sees every byte: this is for control, and for bulk data only as a last resort.
#pragma once

#include <corbel/communicator.hpp>

#include <memory>
#include <string>

#include "comm/transport.hpp"

namespace corbel::comm {

std::unique_ptr<Transport> make_round_transport(std::string name, int rank, int size,
                                                Allgather allgather);

}  // namespace corbel::comm
