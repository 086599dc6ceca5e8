// What differs between two machines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "doctor/host/readings.hpp"

namespace corbel::doctor {

struct Difference {
  std::string name;
  std::optional<Reading> here;
  std::optional<Reading> other;
};

/// Variables first and measurements last. Leaves out what merely identifies a machine, and
/// measurements that agree as well as two runs on one machine do.
std::vector<Difference> compare(const Readings& here, const Readings& other);

}  // namespace corbel::doctor
