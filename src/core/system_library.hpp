// Shared libraries that are loaded on demand, so that Corbel starts without them.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <corbel/error.hpp>

namespace corbel::system {

/// The first of several shared libraries that loads. Its code stays mapped until the process ends,
/// since vendors' libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  enum class Symbols {
    local,
    global,  ///< seen by libraries loaded later, as MPI's own plug-ins need
  };

  /// Holds no library.
  SharedLibrary() = default;
  /// Tries `names` in order, as the system's loader understands them. Throws nothing if none loads.
  explicit SharedLibrary(const std::vector<std::string>& names, Symbols symbols = Symbols::local);
  SharedLibrary(SharedLibrary&& other) noexcept { swap(other); }
  SharedLibrary& operator=(SharedLibrary&& other) noexcept {
    swap(other);
    return *this;
  }
  ~SharedLibrary();

  explicit operator bool() const { return handle_ != nullptr; }
  /// The file that was loaded.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Why none loaded, in the loader's words for each name.
  [[nodiscard]] const std::string& failure() const { return failure_; }

  /// A function of type `Function`, such as `decltype(cublasCreate_v2)`, or null.
  template <class Function>
  [[nodiscard]] Function* find(const char* symbol) const noexcept {
    return reinterpret_cast<Function*>(address(symbol));
  }

  /// Sets `function`, or throws an `Exception` that says which library or symbol is missing.
  template <class Exception = DeviceError, class Function>
  void bind(Function*& function, const char* symbol) const {
    function = find<Function>(symbol);
    if (function == nullptr) throw Exception(why_missing(symbol));
  }

 private:
  [[nodiscard]] void* address(const char* symbol) const noexcept;
  [[nodiscard]] std::string why_missing(const char* symbol) const;
  void swap(SharedLibrary& other) noexcept {
    std::swap(handle_, other.handle_);
    path_.swap(other.path_);
    failure_.swap(other.failure_);
  }

  void* handle_ = nullptr;
  std::string path_;
  std::string failure_ = "no library was named";
};

/// The path of the loaded program or library that holds `address`, with links followed.
std::string file_holding(const void* address);

/// The path of `name` in libcorbel's folder, or in the program's if Corbel is linked statically.
std::string beside_corbel(std::string_view name);

}  // namespace corbel::system
