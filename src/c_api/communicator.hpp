// What a corbel_communicator is.
#pragma once

#include <corbel/c/communicator.h>
#include <corbel/communicator.hpp>

#include <utility>

struct corbel_communicator {  // NOLINT(readability-identifier-naming)
  explicit corbel_communicator(corbel::Communicator made) : ranks(std::move(made)) {}

  corbel::Communicator ranks;
};
