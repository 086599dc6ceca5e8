// The CPU as the backend of the contract tests.
#include "numeric/backend.hpp"

#include <algorithm>

#include "numeric/cpu/executor.hpp"
#include "numeric/cpu/factors.hpp"

namespace corbel::test::backend {

std::string reason_to_skip() { return {}; }

bool is_emulated() { return false; }

Device device() { return Device::cpu; }

template <class T>
std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure> structure) {
  return cpu::make_factors<T>(std::move(structure), {.threads = 2});
}

template <class T>
std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern> pattern,
                                           std::shared_ptr<const ValueMap> map,
                                           const ExecutorSettings& settings) {
  return cpu::make_executor<T>(std::move(pattern), std::move(map), settings);
}

Storage upload(const void* host, std::size_t bytes) {
  Storage copy(::operator new(bytes), [](void* memory) { ::operator delete(memory); });
  download(copy.get(), host, bytes);
  return copy;
}

void download(void* host, const void* memory, std::size_t bytes) {
  std::copy_n(static_cast<const std::byte*>(memory), bytes, static_cast<std::byte*>(host));
}

#define INSTANTIATE(T)                                                                 \
  template std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure>); \
  template std::unique_ptr<Executor<T>> make_executor(                                 \
      std::shared_ptr<const Pattern>, std::shared_ptr<const ValueMap>, const ExecutorSettings&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::test::backend
