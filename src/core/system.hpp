// Everything that Corbel asks of the operating system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/types.hpp"

namespace corbel::system {

/// Bytes that this process can still fill without swapping, within its control group's limit and
/// its address-space limit.
std::int64_t available_memory();

/// Throws a MemoryError, "`what` needs 3.2 GiB of memory, but ...", unless that much is available.
void require_memory(double bytes, std::string_view what);

/// Such as "3.2 GiB".
std::string format_bytes(double bytes);

/// Hints that a large block, not yet written, will be written in full: huge pages fault far less.
void prefer_huge_pages(void* data, std::size_t bytes) noexcept;

/// Resizes a vector or Array, in huge pages where the system has them.
template <class Vector>
void resize_large(Vector& vector, std::size_t size) {
  vector.reserve(size);
  prefer_huge_pages(vector.data(), size * sizeof(typename Vector::value_type));
  vector.resize(size);
}

/// The width of the terminal that standard error goes to, or 0 if it goes to none.
int error_terminal_width() noexcept;

/// A symbol of the loaded library whose path contains `library`, or null. Loads nothing and opens
/// no file. A library in which the symbol is sought then stays loaded.
void* find_loaded_symbol(const char* library, const char* symbol) noexcept;

/// The bytes of a file or pipe. Failures throw InputError, with the reason but not the path.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
  void* mapping_ = nullptr;
  Array<char> copy_;  ///< of what cannot be mapped
};

/// A file that replaces `path` at `commit`, and otherwise leaves no trace. A pipe or device is
/// written in place. Failures throw InputError.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Throws what the constructor would, and changes nothing.
  static void check(const std::filesystem::path& path);

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;       ///< as given
  std::filesystem::path target_;     ///< with links followed
  std::filesystem::path temporary_;  ///< empty when writing in place
  bool temporary_exists_ = false;    ///< an unnamed file gets its name at `commit`
  int descriptor_ = -1;
};

}  // namespace corbel::system
