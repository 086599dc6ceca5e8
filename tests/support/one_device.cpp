// Lets a test link the solver without the distributed one, which most do not need.
#include "solver/device_team.hpp"

namespace corbel {

template <class T>
std::unique_ptr<DeviceTeam<T>> make_device_team(const Settings& /*settings*/) {
  throw InputError("this program lacks the objects of corbel_distributed_solver");
}

#define INSTANTIATE(T) template std::unique_ptr<DeviceTeam<T>> make_device_team(const Settings&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
