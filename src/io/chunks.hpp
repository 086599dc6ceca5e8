// Parses pieces of a file in parallel, with the error that a serial parser would give.
#pragma once

#include <exception>
#include <vector>

#include "core/parallel.hpp"

namespace corbel::io {

/// Calls `parse(c)` for each c in [0, count), and throws what the first to fail has thrown.
template <class Parse>
void parse_chunks(Offset count, const Parse& parse) {
  std::vector<std::exception_ptr> errors(count);
  parallel_for(omp_get_max_threads(), count, 1, [&](Offset c) {
    try {
      parse(c);
    } catch (...) {
      errors[c] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace corbel::io
