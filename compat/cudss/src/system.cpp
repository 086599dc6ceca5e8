#include "system.hpp"

#include <cstdlib>

#include <dlfcn.h>
#include <unistd.h>

namespace corbel::cudss {

int process_id() { return getpid(); }

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void* load_symbol(const std::string& library, const char* symbol, std::string& error) {
  void* loaded = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = loaded != nullptr ? dlsym(loaded, symbol) : nullptr;
  if (const char* reason = address == nullptr ? dlerror() : nullptr) error = reason;
  return address;
}

}  // namespace corbel::cudss
