// One of a class template's four instances, chosen at run time.
#pragma once

#include <variant>

#include "arrays.hpp"

namespace corbel::python {

template <template <Scalar> class Class>
using AnyScalar = std::variant<Class<float>, Class<double>, Class<std::complex<float>>,
                               Class<std::complex<double>>>;

/// Makes `function(self, arguments...)`, which is generic in the scalar type, a method.
template <class Any, class... Arguments, class Function>
auto method(Function function) {
  return [function](Any& any, Arguments... arguments) {
    return std::visit([&](auto& self) { return function(self, arguments...); }, any);
  };
}

}  // namespace corbel::python
