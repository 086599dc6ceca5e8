// Ranks that are threads of one process. A rank that waits sleeps.
#pragma once

#include <memory>
#include <vector>

#include "comm/transport.hpp"

namespace corbel::comm {

/// One for each rank.
std::vector<std::unique_ptr<Transport>> make_thread_transports(int ranks);

}  // namespace corbel::comm
