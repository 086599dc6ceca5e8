#include <corbel/error.hpp>

namespace corbel {

const char* to_string(Status status) noexcept {
  switch (status) {
    case Status::ok:
      return "ok";
    case Status::invalid_input:
      return "invalid_input";
    case Status::singular:
      return "singular";
    case Status::not_positive_definite:
      return "not_positive_definite";
    case Status::accuracy_not_reached:
      return "accuracy_not_reached";
    case Status::out_of_memory:
      return "out_of_memory";
    case Status::device_failure:
      return "device_failure";
    case Status::communication_failure:
      return "communication_failure";
    case Status::interrupted:
      return "interrupted";
  }
  return "unknown";
}

}  // namespace corbel
