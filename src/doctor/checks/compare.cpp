#include "doctor/checks/compare.hpp"

#include <algorithm>

#include "doctor/host/keys.hpp"

namespace corbel::doctor {
namespace {

/// The ratio by which a short measurement may vary.
constexpr double noise = 1.3;

bool identifies(const std::string& name) {
  return name == key::host.name() || name == key::cpu_list.name() || name.ends_with(".uuid") ||
         name.ends_with(".bus");
}

bool are_alike(const Reading& here, const Reading& other) {
  const double* const x = std::get_if<double>(&here.value);
  const double* const y = std::get_if<double>(&other.value);
  if (!here.name.starts_with(key::measured) || x == nullptr || y == nullptr) return here == other;
  return std::max(*x, *y) <= noise * std::min(*x, *y);
}

int place_in_list(const Difference& difference) {
  if (difference.name.starts_with(key::variable("").name())) return 0;
  return difference.name.starts_with(key::measured) ? 2 : 1;
}

}  // namespace

std::vector<Difference> compare(const Readings& here, const Readings& other) {
  std::vector<Difference> differences;
  for (const Reading& mine : here.all()) {
    const Reading* const theirs = other.find(mine.name);
    if (theirs == nullptr) {
      differences.push_back({mine.name, mine, std::nullopt});
    } else if (!are_alike(mine, *theirs)) {
      differences.push_back({mine.name, mine, *theirs});
    }
  }
  for (const Reading& theirs : other.all()) {
    if (here.find(theirs.name) == nullptr) differences.push_back({theirs.name, {}, theirs});
  }
  std::erase_if(differences, [](const Difference& each) { return identifies(each.name); });
  std::ranges::stable_sort(differences, {}, place_in_list);
  return differences;
}

}  // namespace corbel::doctor
