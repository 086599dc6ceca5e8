#include "solver/failing_new.hpp"

#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

using namespace corbel::test;

void* take(std::size_t bytes, std::size_t alignment) noexcept {
  if ((is_marked || !spares_unmarked) && countdown-- == 0) return nullptr;
  void* memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  if (memory != nullptr) ++live_blocks;
  return memory;
}

void* take_or_throw(std::size_t bytes, std::size_t alignment) {
  if (void* memory = take(bytes, alignment)) return memory;
  throw std::bad_alloc();
}

[[gnu::noinline]] void give_back(void* memory) noexcept {
  if (memory != nullptr) --live_blocks;
  std::free(memory);
}

}  // namespace

void* operator new(std::size_t bytes) { return take_or_throw(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  return take(bytes, alignof(std::max_align_t));
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return take_or_throw(bytes, static_cast<std::size_t>(alignment));
}
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return take(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t) noexcept { give_back(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { give_back(memory); }
