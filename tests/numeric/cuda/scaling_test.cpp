// Equilibration and the scatter of scaled entries, over the whole range of doubles.
#include "numeric/cuda/scaling.hpp"

#include <numeric>

#include <gtest/gtest.h>

#include "numeric/cuda/on_card.hpp"

namespace corbel::test {
namespace {

template <class Body>
void for_each_entry(const SparseMatrix<double>& a, Body&& body) {
  for (Index i = 0; i < a.rows; ++i) {
    for (Offset k = a.offsets[i]; k < a.offsets[i + 1]; ++k) body(i, a.indices[k], k);
  }
}

/// Ruiz's iteration in long double, with each factor rounded to a power of two. Rows, then columns.
std::vector<int> reference_exponents(const SparseMatrix<double>& a) {
  std::vector<int> exponents(2 * a.rows);
  for (int sweep = 0, most = 0; sweep < equilibration_sweeps || most > 2; ++sweep) {
    most = 0;
    std::vector<long double> largest(exponents.size());
    for_each_entry(a, [&](Index i, Index j, Offset k) {
      const long double size =
          std::ldexp(std::abs(1.0L * a.values[k]), exponents[i] + exponents[a.rows + j]);
      for (const Offset line : {Offset{i}, a.rows + j})
        largest[line] = std::max(largest[line], size);
    });
    for (std::size_t line = 0; line < largest.size(); ++line) {
      if (largest[line] == 0) continue;
      const auto step = static_cast<int>(std::floor((std::log2(largest[line]) + 1) / 2));
      exponents[line] -= step;
      most = std::max(most, std::abs(step));
    }
  }
  return exponents;
}

/// `largest_slot` decides the width in which the slots are stored.
void check_scaling(const SparseMatrix<double>& a, Offset largest_slot) {
  LoadedMatrix<double> loaded(a);
  cuda::Context& context = loaded.context;
  const Index n = loaded.matrix.n();
  const OnCard<int> exponents(context, std::vector<int>(2 * a.rows, 99));
  const cuda::Exponents scaling{exponents.data(), exponents.data() + n};
  cuda::equilibrate(context, loaded.scratch, loaded.matrix.rows(), loaded.matrix.values(), {},
                    scaling);

  std::vector<Offset> backwards(a.values.size());
  std::iota(backwards.rbegin(), backwards.rend(), none);
  cuda::DeviceOffsets slots(context);
  slots.assign(backwards, largest_slot);
  const OnCard<double> entries(context, std::vector<double>(a.values.size() - 1, NAN));
  const OnCard<cuda::FirstPlace> non_finite(context, {cuda::no_place});
  cuda::scatter_scaled(context, loaded.matrix.rows(), loaded.matrix.values(), scaling, slots.view(),
                       entries.data(), non_finite.data());

  const std::vector<int> expected = reference_exponents(a);
  EXPECT_EQ(exponents.download(), expected);
  EXPECT_EQ(non_finite.download()[0], cuda::no_place);
  const std::vector<double> found = entries.download();
  for_each_entry(a, [&](Index i, Index j, Offset k) {
    if (backwards[k] == none) return;
    ASSERT_NEAR(found[backwards[k]], std::ldexp(a.values[k], expected[i] + expected[n + j]),
                std::numeric_limits<double>::denorm_min());
    ASSERT_LT(std::abs(found[backwards[k]]), 2);
  });
}

TEST(CudaScaling, FollowsRuizFromSubnormalNumbersToTheLargest) {
  for (const int usual : {2, 30}) {
    SparseMatrix<double> a = skewed_matrix<double>(1200, usual, usual);
    Random random(usual);
    std::vector<int> powers(a.rows);
    for (int& power : powers) power = random.below(1046) - 535;
    for_each_entry(a, [&](Index i, Index j, Offset k) {
      a.values[k] = std::ldexp(a.values[k], powers[i] + powers[j]);
    });
    check_scaling(a, a.offsets.back());
  }
}

TEST(CudaScaling, SlotsOfSixtyFourBits) {
  check_scaling(skewed_matrix<double>(700, 4, 1), Offset{1} << 40);
}

}  // namespace
}  // namespace corbel::test
