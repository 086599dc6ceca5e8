// The passage of vectors to and from the sweeps' layout, around the edges of its tiles.
#include "numeric/cuda/permute.hpp"

#include <gtest/gtest.h>

#include "numeric/cuda/factors.hpp"
#include "numeric/cuda/on_card.hpp"
#include "support/reference.hpp"

namespace corbel::test {
namespace {

/// Vector k has a size near 2^(k · spread).
template <class T, class F>
void check_round_trip(Index n, int count, int spread) {
  SCOPED_TRACE(testing::Message() << n << " rows, " << count << " vectors");
  cuda::Context context({});
  std::vector<Index> positions(n);
  std::vector<int> exponents(n);
  std::vector<int> inverses(n);
  for (Index i = 0; i < n; ++i) {
    positions[i] = (7 * i + 3) % n;
    exponents[i] = i % 5;
    inverses[i] = -exponents[i];
  }
  std::vector<T> b = random_dense<T>(n, count, n).values;
  for (int k = 0; k < n * count; ++k) b[k] *= std::ldexp(RealOf<T>(1), k / n * spread);

  const OnCard<Index> card_positions(context, positions);
  const OnCard<int> card_exponents(context, exponents);
  const OnCard<int> card_inverses(context, inverses);
  const OnCard<cuda::VectorNorms> norms(context, std::vector<cuda::VectorNorms>(count));
  const OnCard<T> x(context, b);
  const OnCard<F> work(context, std::vector<F>(b.size(), F(NAN)));
  cuda::find_norms<T>(context, x.view(n), card_exponents.data(), 1, norms.data());
  cuda::permute_in<T>(context, {card_positions.data(), card_exponents.data(), norms.data()},
                      x.view(n), work.data());
  if constexpr (std::is_same_v<T, F>) {
    std::vector<T> expected(b.size());
    for (int k = 0; k < n * count; ++k) {
      expected[positions[k % n] * count + k / n] = b[k] * RealOf<T>(1 << exponents[k % n]);
    }
    EXPECT_EQ(work.download(), expected);
  }

  cuda::permute_out<T>(context, {card_positions.data(), card_inverses.data(), norms.data()},
                       work.data(), x.view(n), true);
  const std::vector<T> twice = x.download();
  for (std::size_t k = 0; k < b.size(); ++k) {
    ASSERT_LE(std::abs(twice[k] / b[k] - T(2)), 4 * std::numeric_limits<RealOf<F>>::epsilon());
  }
}

TEST(CudaPermute, EveryCountOfVectors) {
  for (int count = 1; count <= cuda::sweep_width; ++count) {
    for (const Index n : {1, 128, 257}) check_round_trip<double, double>(n, count, 0);
  }
  check_round_trip<float, float>(300, 5, 1);
  check_round_trip<std::complex<double>, std::complex<double>>(300, cuda::sweep_width, 1);
}

TEST(CudaPermute, NarrowingKeepsVectorsFarBeyondTheRangeOfSinglePrecision) {
  check_round_trip<double, float>(2050, 16, 60);
  check_round_trip<std::complex<double>, std::complex<float>>(129, 7, -150);
}

}  // namespace
}  // namespace corbel::test
