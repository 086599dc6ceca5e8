#include "core/system_decoy.hpp"

#include <corbel/error.hpp>

#include <cinttypes>
#include <cstdio>
#include <memory>
#include <string_view>

#include <sys/mman.h>

namespace corbel::system {
namespace {

enum class Access { other, reserved, writable };

Access access_to(std::uintptr_t start, std::size_t bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> maps(std::fopen("/proc/self/maps", "re"),
                                                             std::fclose);
  std::uintptr_t first = 0;
  std::uintptr_t last = 0;
  std::uintmax_t file = 0;
  char rights[5] = {};
  while (maps && std::fscanf(maps.get(), "%" SCNxPTR "-%" SCNxPTR " %4s %*s %*s %ju%*[^\n]", &first,
                             &last, rights, &file) == 4) {
    if (start < first || start + bytes > last) continue;
    if (std::string_view(rights).starts_with("rw")) return Access::writable;
    if (std::string_view(rights) == "---p" && file == 0) return Access::reserved;
  }
  return Access::other;
}

}  // namespace

Decoy::Decoy(void* start, std::size_t bytes) : start_(start) {
  const Access access = access_to(reinterpret_cast<std::uintptr_t>(start), bytes);
  if (access == Access::writable) return;
  if (access != Access::reserved || mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0) {
    throw DeviceError("device pointers cannot be tried safely on this system");
  }
  opened_bytes_ = bytes;
}

Decoy::~Decoy() {
  if (opened_bytes_ == 0) return;
  madvise(start_, opened_bytes_, MADV_DONTNEED);
  mprotect(start_, opened_bytes_, PROT_NONE);
}

}  // namespace corbel::system
