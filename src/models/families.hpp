// The families of model problems, each as a stencil.
#pragma once

#include <span>
#include <string_view>

#include "models/stencil.hpp"

namespace corbel::models {

struct Family {
  std::string_view name;
  Stencil (*stencil)();
};

std::span<const Family> families();

}  // namespace corbel::models
