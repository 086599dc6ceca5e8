#include "core/system_library.hpp"

#include <array>
#include <climits>
#include <cstdlib>

#include <dlfcn.h>
#include <link.h>

namespace corbel::system {
namespace {

std::string real_path(const link_map& loaded) {
  // The loader gives the program itself no name.
  const char* const path = *loaded.l_name != '\0' ? loaded.l_name : "/proc/self/exe";
  std::array<char, PATH_MAX> buffer{};
  return ::realpath(path, buffer.data()) != nullptr ? buffer.data() : path;
}

/// Found at start-up: the loader may hold a relative path, and the program may change its folder.
const std::string& corbel_file() {
  static const std::string path = file_holding(&path);
  return path;
}
[[maybe_unused]] const std::string& found_at_start_up = corbel_file();

}  // namespace

SharedLibrary::SharedLibrary(const std::vector<std::string>& names, Symbols symbols) {
  const int scope = symbols == Symbols::global ? RTLD_GLOBAL : RTLD_LOCAL;
  std::string reasons;
  for (const std::string& name : names) {
    if (name.empty()) continue;
    handle_ = ::dlopen(name.c_str(), RTLD_NOW | RTLD_NODELETE | scope);
    if (handle_ != nullptr) {
      link_map* loaded = nullptr;
      path_ = ::dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) == 0 ? real_path(*loaded) : name;
      failure_.clear();
      return;
    }
    const char* const reason = ::dlerror();
    reasons += reasons.empty() ? "" : "; ";
    reasons += reason != nullptr ? reason : name;
  }
  if (!reasons.empty()) failure_ = reasons;
}

SharedLibrary::~SharedLibrary() {
  if (handle_ != nullptr) ::dlclose(handle_);
}

void* SharedLibrary::address(const char* symbol) const noexcept {
  return handle_ != nullptr ? ::dlsym(handle_, symbol) : nullptr;
}

std::string SharedLibrary::why_missing(const char* symbol) const {
  if (handle_ != nullptr) return path_ + " has no " + symbol + "; install a release that has it";
  return std::string("the library for ") + symbol + " cannot be loaded (" + failure_ +
         "); install it, or add its folder to LD_LIBRARY_PATH";
}

std::string file_holding(const void* address) {
  Dl_info symbol{};
  void* loaded = nullptr;
  if (::dladdr1(address, &symbol, &loaded, RTLD_DL_LINKMAP) == 0 || loaded == nullptr) return {};
  return real_path(*static_cast<const link_map*>(loaded));
}

std::string beside_corbel(std::string_view name) {
  return corbel_file().substr(0, corbel_file().rfind('/') + 1).append(name);
}

}  // namespace corbel::system
