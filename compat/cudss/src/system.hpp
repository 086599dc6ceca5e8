// Everything that the layer asks of the operating system.
#pragma once

#include <string>
#include <string_view>

namespace corbel::cudss {

int process_id();

/// Empty if the variable is not set.
std::string_view environment(const char* name);

/// A symbol of a shared library, which stays loaded. Null on failure, with the reason in `error`.
void* load_symbol(const std::string& library, const char* symbol, std::string& error);

}  // namespace corbel::cudss
