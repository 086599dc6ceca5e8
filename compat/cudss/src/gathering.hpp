// Some requests need all the factors on one device. In MG mode they are made again there.
#pragma once

#include <corbel/options.hpp>

#include "engine.hpp"

namespace corbel::cudss {

struct System;

/// What that takes, in host memory, since the caller may have freed its arrays by then.
struct Spare {
  Spare(Options given, const SparsePattern& csr, cudaStream_t stream);

  Options options;
  Bytes offsets;
  Bytes indices;
  SparsePattern pattern;  ///< a view of those two
  Bytes values;           ///< of the last factorization
};

/// Several GPUs give way to the current one, until the next analysis. Several processes cannot, so
/// `request` is then refused.
void gather_factors(System& system, const char* request);

}  // namespace corbel::cudss
