// The caller's options, as several ranks take them.
#pragma once

#include <corbel/distributed_solver.hpp>

#include "comm/group.hpp"
#include "solver/settings.hpp"

namespace corbel::distributed {

/// The threads of a rank that asks for none: OpenMP's default, or its share of the host's cores.
int default_threads(const Communicator& communicator);

/// Collective. Throws InputError on all ranks if one has options that ranks cannot serve, or two
/// differ. `scalar` tells the scalar types apart.
void agree_on_options(const comm::Group& group, const Settings& settings, Overlap overlap,
                      int scalar);

}  // namespace corbel::distributed
