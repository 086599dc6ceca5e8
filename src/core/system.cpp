#include "core/system.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <limits>
#include <optional>
#include <system_error>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/system_descriptor.hpp"

namespace corbel::system {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kibibyte = 1024;
constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
/// Below this, asking the system takes longer than filling the memory.
constexpr double smallest_checked_bytes = 8 << 20;

std::string reason(int error) { return std::generic_category().message(error); }

/// The number after the word `key` in a file, or the first word of the file if there is no key.
std::optional<std::int64_t> read_number(const fs::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  std::string word;
  while (word != key && file >> word) continue;
  std::int64_t number = 0;
  if (file >> number) return number;
  return std::nullopt;
}

/// Where one version of control groups keeps its figures.
struct ControlGroupFiles {
  std::string_view marker;  ///< precedes the group's path in /proc/self/cgroup
  const char* root;
  const char* limit;
  const char* usage;
  std::array<const char*, 2> reclaimable;  ///< keys of memory.stat
};

constexpr std::array<ControlGroupFiles, 2> control_group_versions{{
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", {"active_file", "inactive_file"}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file", "total_inactive_file"}},
}};

/// The least room in a control group and those above it.
std::int64_t room_in_control_group(const ControlGroupFiles& files, fs::path group) {
  std::int64_t room = std::numeric_limits<std::int64_t>::max();
  for (;; group = group.parent_path()) {
    const fs::path folder = files.root / group.relative_path();
    if (const auto limit = read_number(folder / files.limit)) {
      std::int64_t used = read_number(folder / files.usage).value_or(0);
      for (const char* key : files.reclaimable) {
        used -= read_number(folder / "memory.stat", key).value_or(0);
      }
      room = std::min(room, *limit - std::max<std::int64_t>(used, 0));
    }
    if (!group.has_relative_path()) return room;
  }
}

Array<char> read_to_end(int descriptor) {
  constexpr std::size_t first_size = 1 << 16;
  Array<char> bytes(first_size);
  std::size_t size = 0;
  for (;;) {
    if (size == bytes.size()) {
      require_memory(2.0 * static_cast<double>(size), "reading on");
      bytes.resize(2 * size);
    }
    const ssize_t count = ::read(descriptor, bytes.data() + size, bytes.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw InputError("cannot be read: " + reason(errno));
    if (count > 0) size += static_cast<std::size_t>(count);
  }
  bytes.resize(size);
  return bytes;
}

/// A name that no other thread or process will choose.
std::string temporary_name() {
  static std::atomic<unsigned> count = 0;
  return fmt::format(".corbel-{}-{:x}-{}", ::getpid(),
                     std::chrono::steady_clock::now().time_since_epoch().count(), count++);
}

std::string path_of_descriptor(int descriptor) {
  return fmt::format("/proc/self/fd/{}", descriptor);
}

}  // namespace

std::int64_t available_memory() {
  const std::int64_t page = ::sysconf(_SC_PAGESIZE);
  const auto unused = read_number("/proc/meminfo", "MemAvailable:");
  std::int64_t room = unused ? *unused * kibibyte : ::sysconf(_SC_PHYS_PAGES) * page;

  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const ControlGroupFiles& files : control_group_versions) {
      const std::size_t at = line.find(files.marker);
      if (at == std::string::npos) continue;
      room = std::min(room, room_in_control_group(files, line.substr(at + files.marker.size())));
    }
  }

  rlimit limit{};
  if (::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    const std::int64_t mapped = read_number("/proc/self/statm").value_or(0) * page;
    room = std::min(room, static_cast<std::int64_t>(limit.rlim_cur) - mapped);
  }
  return std::max<std::int64_t>(room, 0);
}

void require_memory(double bytes, std::string_view what) {
  if (bytes < smallest_checked_bytes) return;
  const auto available = static_cast<double>(available_memory());
  if (bytes <= available) return;
  throw MemoryError(fmt::format("{} needs {} of memory, but only {} is available", what,
                                format_bytes(bytes), format_bytes(available)));
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= kibibyte && unit + 1 < units.size(); ++unit) bytes /= kibibyte;
  if (bytes >= kibibyte) return fmt::format("{:.3g} {}", bytes, units[unit]);
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units[unit]);
}

void prefer_huge_pages(void* data, std::size_t bytes) noexcept {
  if (std::align(huge_page_bytes, huge_page_bytes, data, bytes) == nullptr) return;
  ::madvise(data, bytes - bytes % huge_page_bytes, MADV_HUGEPAGE);
}

int error_terminal_width() noexcept {
  constexpr int usual_width = 80;
  if (::isatty(STDERR_FILENO) == 0) return 0;
  winsize size{};
  const bool known = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : usual_width;
}

void* find_loaded_symbol(const char* library, const char* symbol) noexcept {
  const auto match = [](dl_phdr_info* loaded, std::size_t /*size*/, void* data) {
    const char*& name = *static_cast<const char**>(data);
    if (std::string_view(loaded->dlpi_name).find(name) == std::string_view::npos) return 0;
    name = loaded->dlpi_name;
    return 1;
  };
  if (::dl_iterate_phdr(match, static_cast<void*>(&library)) == 0) return nullptr;
  void* const handle = ::dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? ::dlsym(handle, symbol) : nullptr;
}

InputFile::InputFile(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) {
    throw InputError("cannot be opened: " + reason(errno));
  }
  if (S_ISDIR(status.st_mode)) throw InputError("is a folder; name a file in it");
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    void* const mapping = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (mapping != MAP_FAILED) {
      mapping_ = mapping;
      bytes_ = {static_cast<const char*>(mapping), size};
      return;
    }
    require_memory(static_cast<double>(size), "reading it");
  }
  copy_ = read_to_end(file.get());
  bytes_ = {copy_.data(), copy_.size()};
}

InputFile::~InputFile() {
  if (mapping_ != nullptr) ::munmap(mapping_, bytes_.size());
}

OutputFile::OutputFile(const fs::path& path) : path_(path), target_(path) {
  constexpr mode_t new_file_mode = 0666;  // less the umask
  struct stat status {};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) fail(errno);
  if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }
  if (exists && ::access(path.c_str(), W_OK) != 0) fail(errno);
  for (std::error_code error; fs::is_symlink(target_, error);) {
    target_ = target_.parent_path() / fs::read_symlink(target_, error);
    if (error) fail(error.value());
  }
  const fs::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
  temporary_ = folder / temporary_name();

  // An unnamed file vanishes even if the process is killed, but not every file system has them.
  if (::access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, new_file_mode);
  }
  if (descriptor_ < 0) {
    descriptor_ =
        ::open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, new_file_mode);
    if (descriptor_ < 0) fail(errno);
    temporary_exists_ = true;
  }
  if (exists) ::fchmod(descriptor_, status.st_mode & ACCESSPERMS);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (temporary_exists_) ::unlink(temporary_.c_str());
}

void OutputFile::check(const fs::path& path) {
  std::error_code ignored;
  // Opening a pipe would wait for its reader, and closing it would end the reader's input.
  if (!fs::is_fifo(path, ignored)) const OutputFile trial(path);
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail(errno);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void OutputFile::commit() {
  if (temporary_.empty()) return;
  if (::fdatasync(descriptor_) != 0 && errno != EINVAL) fail(errno);
  if (!temporary_exists_ && ::linkat(AT_FDCWD, path_of_descriptor(descriptor_).c_str(), AT_FDCWD,
                                     temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail(errno);
  }
  temporary_exists_ = true;
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_exists_ = false;
}

void OutputFile::fail(int error) const {
  throw InputError(fmt::format("{}: cannot be written: {}", path_.string(),
                               error == ENOENT ? "its folder does not exist" : reason(error)));
}

}  // namespace corbel::system
