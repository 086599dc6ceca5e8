// Stands in for cudss_contender.cpp in a build without cuDSS.
#include <corbel/error.hpp>

#include "gpu/contender.hpp"

namespace corbel::bench {

Contender cudss_contender() {
  throw DeviceError("it was not found when building; configure with CORBEL_CUDSS_ROOT");
}

}  // namespace corbel::bench
