// What a corbel_grid and a corbel_cyclic are.
#pragma once

#include <corbel/c/dense.h>
#include <corbel/dense.hpp>

// NOLINTBEGIN(readability-identifier-naming)
struct corbel_grid {
  corbel::Communicator communicator;
  corbel::dense::Grid grid;
};

struct corbel_cyclic {
  corbel::dense::View view;
};
// NOLINTEND(readability-identifier-naming)
