#include "ordering/dissection/team.hpp"

#include <atomic>
#include <memory>
#include <utility>

namespace corbel::dissection {

std::byte* Stack::push(std::size_t bytes) {
  constexpr std::size_t alignment = alignof(std::max_align_t);
  constexpr std::size_t smallest_block = std::size_t{96} << 10U;
  bytes = (bytes + alignment - 1) / alignment * alignment;
  while (top_.block < blocks_.size() && top_.used + bytes > blocks_[top_.block].size()) {
    top_ = {.block = top_.block + 1, .used = 0};
  }
  if (top_.block == blocks_.size()) {
    const std::size_t grown = blocks_.empty() ? smallest_block : blocks_.back().size() / 2 * 3;
    Array<std::byte> block;
    block.resize(std::max(bytes, grown));
    blocks_.push_back(std::move(block));
  }
  std::byte* const place = blocks_[top_.block].data() + top_.used;
  top_.used += bytes;
  return place;
}

void Team::run(const std::function<void()>& work, const std::function<void()>& aside) {
  Interruption* const interruption = Interruption::current();
#pragma omp parallel num_threads(stacks_.size())
  {
    const Interruption::Scope scope(interruption);
    if (omp_get_thread_num() == 0) error_.guard(work);
    if (aside && omp_get_thread_num() == omp_get_num_threads() - 1) error_.guard(aside);
      // Tasks run here, and so within the scope.
#pragma omp barrier
  }
  error_.rethrow();
}

void Team::spawn(const std::function<void()>& work) {
  if (stacks_.size() == 1) {
    work();
    return;
  }
  // Copied here, where a failure to allocate can still be thrown.
  const auto kept = std::make_shared<std::function<void()>>(work);
#pragma omp task firstprivate(kept)
  error_.guard(*kept);
}

void Team::share(Index count, const std::function<void(Index)>& body) {
  FirstError error;
  std::atomic<Index> next = 0;
  const auto help = [&] {
    Interruption::listen();
    for (Index i = next++; i < count; i = next++) error.guard([&] { body(i); });
  };
  const Index helpers = std::min(count, static_cast<Index>(stacks_.size())) - 1;
#pragma omp taskgroup
  {
    for (Index helper = 0; helper < helpers; ++helper) {
#pragma omp task shared(help)
      help();
    }
    help();
  }
  error.rethrow();
}

}  // namespace corbel::dissection
