// The version that a layer reports.
#pragma once

#include <cudss_data_types.h>

namespace corbel::cudss {

inline int layer_property(libraryPropertyType property, int* value) {
  constexpr int parts[]{CUDSS_VERSION_MAJOR, CUDSS_VERSION_MINOR, CUDSS_VERSION_PATCH};
  if (value == nullptr || static_cast<unsigned>(property) > PATCH_LEVEL) return 1;
  *value = parts[property];
  return 0;
}

}  // namespace corbel::cudss
