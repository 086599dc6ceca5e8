// The names of the options' values.
#include <corbel/choices.hpp>

#include <initializer_list>

namespace corbel {
namespace {

template <class Enumeration>
const char* name_of(Enumeration value, std::initializer_list<const char*> names) {
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names.begin()[index] : "unknown";
}

}  // namespace

const char* to_string(Kind kind) noexcept {
  return name_of(kind, {"auto", "spd", "symmetric", "hermitian", "general"});
}

const char* to_string(Device device) noexcept { return name_of(device, {"auto", "cpu", "gpu"}); }

const char* to_string(Precision precision) noexcept {
  return name_of(precision, {"full", "mixed"});
}

const char* to_string(Ordering ordering) noexcept {
  return name_of(ordering, {"auto", "minimum_degree", "nested_dissection", "given"});
}

}  // namespace corbel
