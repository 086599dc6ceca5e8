// The dense kernels against plain loops, at sizes around their tiles and on both sides of BLAS.
#include "numeric/cpu/products.hpp"

#include "numeric/contract.hpp"
#include "numeric/cpu/vectors.hpp"

namespace corbel::test {
namespace {

enum class Form { transposed, lower, plain };

template <class T>
void expect_product(cpu::ProductSize size, Form form) {
  const auto [rows, columns, depth] = size;
  const Index stride = std::max({rows, columns, depth}) + 1;
  auto left = random_dense<T>(stride, stride, 1);
  auto right = random_dense<T>(stride, stride, 2);
  auto found = random_dense<T>(stride, stride, 3).values;
  auto expected = found;
  const cpu::Block<T> a{left.values.data(), stride};
  const cpu::Block<T> b{right.values.data(), stride};
  const cpu::Block<T> c{found.data(), stride};
  if (form == Form::transposed) cpu::subtract_product(size, a, b, c);
  if (form == Form::lower) cpu::subtract_lower_product(size, a, b, c);
  if (form == Form::plain) cpu::subtract_plain_product(size, a, b, c);

  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; i < rows; ++i) {
      T& entry = expected[i + j * stride];
      if (form == Form::lower && i < j) {
        if (j - i < cpu::diagonal_margin) entry = c(i, j);
        continue;
      }
      for (Index l = 0; l < depth; ++l)
        entry -= a(i, l) * (form == Form::plain ? b(l, j) : b(j, l));
    }
  }
  EXPECT_LE(relative_difference(found, expected), 30 * epsilon<T>)
      << rows << " x " << columns << " x " << depth << ", form " << static_cast<int>(form);
}

TEST(CpuProducts, MatchPlainLoopsAndWriteNothingElse) {
  for_each_scalar([]<class T>(T) {
    for (const Form form : {Form::transposed, Form::lower, Form::plain}) {
      for (Index rows = 0; rows < 100; ++rows) {
        expect_product<T>({rows, std::min(rows, rows * 7 % 19), rows % 6}, form);
      }
      expect_product<T>({301, 270, 250}, form);
    }
  });
}

TEST(CpuVectors, LargestSeesEveryPlaceAndNan) {
  for_each_scalar([]<class T>(T) {
    constexpr Index n = 41;
    for (Index i = 0; i < n; ++i) {
      auto x = random_dense<T>(n, 1, 4).values;
      x[i] = -3;
      EXPECT_EQ(cpu::largest(x.data(), n), 3);
      EXPECT_LE(cpu::largest(x.data(), i), 1);
      x[i] = std::numeric_limits<RealOf<T>>::quiet_NaN();
      EXPECT_TRUE(std::isinf(cpu::largest(x.data(), n)));
    }
  });
}

}  // namespace
}  // namespace corbel::test
