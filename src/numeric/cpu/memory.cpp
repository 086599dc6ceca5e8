#include "numeric/cpu/memory.hpp"

#include <corbel/error.hpp>

#include <new>

#include <fmt/core.h>

#include "core/system.hpp"

namespace corbel::cpu {
namespace {

constexpr std::align_val_t cache_line{64};

}  // namespace

// Huge pages are not asked for: in a virtual machine, clearing fresh ones can take longer than the
// factorization that fills them.
void* MemoryBudget::allocate(std::size_t bytes) {
  const auto size = static_cast<Offset>(bytes);
  const Offset held = held_ += size;
  if (limit_ > 0 && held > limit_) {
    held_ -= size;
    throw MemoryError(
        fmt::format("the CPU solver needs at least {}, but the memory limit is {}; raise the "
                    "limit, or try mixed precision",
                    system::format_bytes(held), system::format_bytes(limit_)));
  }
  void* memory = ::operator new(bytes, cache_line, std::nothrow);
  if (memory == nullptr) {
    held_ -= size;
    throw MemoryError(
        fmt::format("host memory ran out when the CPU solver, which holds {}, asked for {} "
                    "more; free some memory, or try mixed precision",
                    system::format_bytes(held - size), system::format_bytes(bytes)));
  }
  Offset peak = peak_;
  while (peak < held && !peak_.compare_exchange_weak(peak, held)) {
  }
  return memory;
}

void MemoryBudget::release(void* memory, std::size_t bytes) noexcept {
  ::operator delete(memory, cache_line);
  held_ -= static_cast<Offset>(bytes);
}

}  // namespace corbel::cpu
