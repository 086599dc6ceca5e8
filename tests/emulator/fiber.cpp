#include "fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>

namespace corbel::emulator {
namespace {

/// Ample for a kernel's frames and a sanitizer's report. Only the pages in use take memory.
constexpr std::size_t stack_bytes = std::size_t{256} << 10;
/// An odd number of cache lines, so that 64 colors start in 64 different sets.
constexpr std::size_t color_bytes = std::size_t{7} * 64;
constexpr std::size_t colors = 64;

}  // namespace

Fiber::Fiber(void (*body)(), std::size_t color)
    : body_(body),
      stack_(boost::context::protected_fixedsize_stack(stack_bytes).allocate()),
      bottom_(static_cast<char*>(stack_.sp) - stack_bytes),
      size_(stack_bytes) {
  const std::size_t skipped = color % colors * color_bytes;
  context_ = boost::context::detail::make_fcontext(static_cast<char*>(stack_.sp) - skipped,
                                                   stack_bytes - skipped, enter);
}

Fiber::~Fiber() {
  if (body_ == nullptr) return;
#ifdef CORBEL_ADDRESS_SANITIZER
  __asan_unpoison_memory_region(bottom_, size_);
#endif
  boost::context::protected_fixedsize_stack(stack_bytes).deallocate(stack_);
}

void Fiber::enter(boost::context::detail::transfer_t transfer) {
  Fiber& self = *static_cast<Fiber*>(transfer.data);
  self.arrive(transfer.fctx);
  self.body_();
}

}  // namespace corbel::emulator
