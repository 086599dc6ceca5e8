#include "dense/spectral/cpu/gemv.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

namespace corbel::cyclic::spectral {
namespace {

template <class T>
void multiply_at_the_edge(T* end) {
  constexpr Index columns = 3;
  T* x = end - columns;
  std::fill(x, end, T(2));
  for (Index rows = 1; rows <= 16; ++rows) {
    const std::vector<T> a(rows * columns, T(1));
    std::vector<T> y(rows, T(1));
    add_product(Operation::none, 1, Block::of(a.data(), rows, columns), x, y.data());
    EXPECT_EQ(y, std::vector<T>(rows, T(1 + 2 * columns)));
  }
}

TEST(SpectralGemv, ReadsNothingBeyondItsVector) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* pages = mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_EQ(mprotect(pages, page, PROT_READ | PROT_WRITE), 0);
  void* end = static_cast<std::byte*>(pages) + page;
  multiply_at_the_edge(static_cast<double*>(end));
  multiply_at_the_edge(static_cast<std::complex<float>*>(end));
  multiply_at_the_edge(static_cast<std::complex<double>*>(end));
  munmap(pages, 2 * page);
}

}  // namespace
}  // namespace corbel::cyclic::spectral
