#include "support/shared.hpp"

#include <cstdlib>

namespace corbel::test {

std::filesystem::path shared_directory() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test sets this variable
  const char* chosen = std::getenv("CORBEL_SHARED_DIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return std::filesystem::path(CORBEL_SOURCE_DIR).parent_path() / "shared";
}

}  // namespace corbel::test
