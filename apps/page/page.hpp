// The page that `inspect --report` writes: one HTML file that loads nothing and runs no script.
#pragma once

#include <string>

#include "outcome.hpp"
#include "page/survey.hpp"

namespace corbel::cli {

std::string html_page(const Request& request, const Outcome& outcome, const Survey& survey);

}  // namespace corbel::cli
