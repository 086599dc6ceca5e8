// Text from outside, made safe for a page.
#pragma once

#include <string>
#include <string_view>

namespace corbel::cli {

/// Valid UTF-8 with no markup, for an element or a quoted attribute. Control characters other than
/// tabs, and bytes that are not UTF-8, become the replacement character.
std::string escaped(std::string_view text);

}  // namespace corbel::cli
