// What a user could do about a matrix, the most pressing first.
#pragma once

#include <string>
#include <vector>

#include "outcome.hpp"
#include "page/survey.hpp"

namespace corbel::cli {

/// Plain text, in which backquotes enclose code.
struct Advice {
  std::string heading;
  std::string text;
  bool is_urgent = false;
};

std::vector<Advice> advise(const Request& request, const Report& report, const Survey& survey);

}  // namespace corbel::cli
