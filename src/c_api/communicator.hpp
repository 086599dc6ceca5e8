// What a corbel_communicator is.
#pragma once

#include <corbel/c/communicator.h>
#include <corbel/communicator.hpp>

struct corbel_communicator {  // NOLINT(readability-identifier-naming)
  corbel::Communicator ranks;
};
