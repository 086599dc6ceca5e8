// Enumerators from the names that Python gives them.
#pragma once

#include <corbel/choices.hpp>
#include <corbel/error.hpp>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace corbel::python {

template <class Choice>
Choice choose(std::string_view what, std::string_view name,
              std::initializer_list<std::pair<std::string_view, Choice>> choices) {
  std::string names;
  for (const auto& [known, choice] : choices) {
    if (known == name) return choice;
    names.append(names.empty() ? "'" : ", '").append(known).append("'");
  }
  throw InputError(std::string(what) + " is '" + std::string(name) + "', and must be one of " +
                   names);
}

inline Device to_device(std::string_view name) {
  return choose<Device>("device", name,
                        {{"auto", Device::automatic}, {"cpu", Device::cpu}, {"gpu", Device::gpu}});
}

inline Operation to_operation(std::string_view name) {
  return choose<Operation>(
      "trans", name,
      {{"N", Operation::none}, {"T", Operation::transpose}, {"H", Operation::conjugate_transpose}});
}

inline CUstream_st* to_stream(std::uintptr_t handle) {
  return reinterpret_cast<CUstream_st*>(handle);
}

}  // namespace corbel::python
