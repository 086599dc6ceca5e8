#include "core/system_pages.hpp"

#include <memory>

#include <sys/mman.h>

#include "core/parallel.hpp"
#include "core/system.hpp"

namespace corbel::system {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
/// The faults of a smaller block take milliseconds however they come.
constexpr std::size_t smallest_block_bytes = std::size_t{128} << 20;
constexpr Offset bytes_per_task = 4 * huge_page_bytes;
/// MADV_POPULATE_WRITE, which older headers lack. A kernel before 5.14 refuses it, to no harm.
constexpr int populate_for_writing = 23;

}  // namespace

void fault_in(void* data, std::size_t bytes, int threads) {
  if (bytes < smallest_block_bytes) return;
  std::align(huge_page_bytes, huge_page_bytes, data, bytes);
  prefer_huge_pages(data, bytes);
  const auto whole_pages = static_cast<Offset>(bytes - bytes % huge_page_bytes);
  parallel_chunks(threads, whole_pages, bytes_per_task, [&](Offset begin, Offset end, int) {
    ::madvise(static_cast<std::byte*>(data) + begin, end - begin, populate_for_writing);
  });
}

}  // namespace corbel::system
