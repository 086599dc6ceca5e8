// Bad arguments get a clear error and leave the output alone; numbers convert by their definitions.
#include <corbel/dense_solve.hpp>

#include <cmath>
#include <set>

#include <gtest/gtest.h>

#include "products/matmul_problem.hpp"
#include "products/region.hpp"
#include "support/random.hpp"

namespace corbel::test {
namespace {

using enum Element;

void expect_refusal(const char* words, const std::function<void()>& work) {
  expect_error(Status::invalid_input, words, work);
}

TEST(Arguments, OfMatmul) {
  const std::vector<float> input(64, 1);
  std::vector<float> d(64, 7);
  const Matmul good{
      .a = {input.data(), f32, 2, 3}, .b = {input.data(), f32, 3, 4}, .d = {d.data(), f32, 2, 4}};
  const std::pair<const char*, void (*)(Matmul&)> faults[] = {
      {"m x k, k x n", [](Matmul& p) { p.b.rows = 2; }},
      {"each dimension", [](Matmul& p) { p.a.columns = p.b.rows = -1; }},
      {"null pointer", [](Matmul& p) { p.b.data = nullptr; }},
      {"not aligned", [](Matmul& p) { p.a.data = static_cast<const char*>(p.a.data) + 1; }},
      {"entries overlap", [](Matmul& p) { p.a.column_stride = 1; }},
      {"must be 1", [](Matmul& p) { p.d = {p.d.data, f32, 2, 4, 2, 4}; }},
      {"negative", [](Matmul& p) { p.b.column_stride = -3; }},
      {"beyond all memory", [](Matmul& p) { p.b.column_stride = INT64_MAX; }},
      {"one type", [](Matmul& p) { p.b.type = f16; }},
      {"every operand is f64", [](Matmul& p) { p.d.type = f64; }},
      {"the type of A is 9", [](Matmul& p) { p.a.type = static_cast<Element>(9); }},
      {"the activation", [](Matmul& p) { p.activation = static_cast<Activation>(-1); }},
      {"C must be 2 x 4", [](Matmul& p) { p.beta = 1; }},
      {"the batch", [](Matmul& p) { p.batch = -1; }},
      {"batch stride is 0", [](Matmul& p) { p.batch = 2; }},
      {"D overlaps A", [](Matmul& p) { p.a.data = p.d.data; }},
      {"D overlaps the bias", [](Matmul& p) { p.bias.data = p.d.data; }},
      {"D overlaps C", [](Matmul& p) { p.beta = 1, p.c = {p.d.data, f32, 2, 4, 4, 1}; }},
      {"candidates",
       [](Matmul& p) {
         p.configuration = {MatmulKernel::portable, 64, 128};
       }},
      {"candidates", [](Matmul& p) {
         p.configuration = {MatmulKernel::cpu, 64, 64, 0};
       }}};
  Multiplier multiplier;
  for (const auto& [words, spoil] : faults) {
    Matmul product = good;
    spoil(product);
    expect_refusal(words, [&] { multiplier.matmul(product); });
  }
  Matmul activated = good;
  activated.activation = Activation::relu;
  expect_refusal("activation", [&] { multiplier.verify(activated); });
  expect_refusal("repeats", [&] { static_cast<void>(multiplier.time(good, 0)); });
  expect_refusal("threads", [] { Multiplier({.threads = -1}); });
  EXPECT_EQ(d, std::vector<float>(64, 7));
  multiplier.matmul(good);
  EXPECT_EQ(d[7], 3);
}

TEST(Arguments, OfVectorProductsAndTheSolve) {
  const std::vector<double> ones(9, 1);
  std::vector<double> y(9, 7);
  const auto gemv = [&](StridedView<const double> x, Offset rows) {
    Multiplier().gemv<double>({ones.data(), 2, 3}, {.x = x, .y = {y.data(), rows}});
  };
  expect_refusal("X must be 3 x 1", [&] { gemv({ones.data(), 2}, 2); });
  expect_refusal("and Y 2 x 1", [&] { gemv({ones.data(), 3}, 3); });
  expect_refusal("entries overlap", [&] { gemv({ones.data(), 3, 1, 0}, 2); });
  expect_refusal("Y overlaps X", [&] { gemv({y.data() + 1, 3}, 2); });

  const auto sparse = [&](std::vector<int> offsets, std::vector<int> indices, std::size_t values) {
    ResidentMatrix<double>(CsrView<double>{2, 3, offsets, indices, {ones.data(), values}});
  };
  expect_refusal("needs 3 offsets", [&] { sparse({0, 1}, {0}, 1); });
  expect_refusal("run from 0 to 2", [&] { sparse({0, 1, 3}, {0, 1}, 2); });
  expect_refusal("row 1 starts at 9", [&] { sparse({0, 9, 2}, {0, 1}, 2); });
  expect_refusal("row 1 has an entry in column 3", [&] { sparse({0, 1, 2}, {0, 3}, 2); });
  expect_refusal("as many values", [&] { sparse({0, 1, 2}, {0, 1}, 1); });

  const std::vector<double> infinite{1, HUGE_VAL};
  expect_refusal("n x n", [&] {
    solve_dense({ones.data(), 2, 3}, {ones.data(), 2}, {y.data(), 2});
  });
  expect_refusal("X overlaps B", [&] {
    solve_dense({ones.data(), 2, 2}, {y.data() + 1, 2}, {y.data(), 2});
  });
  expect_refusal("B(1, 0)", [&] {
    solve_dense({ones.data(), 2, 2}, {infinite.data(), 2}, {y.data(), 2});
  });
  EXPECT_EQ(y, std::vector<double>(9, 7));
}

TEST(Arguments, OverlapIsFoundExactly) {
  const std::vector<char> memory(4096);
  Random random(1);
  const auto random_region = [&] {
    const Offset size = Offset{1} << random.below(3);
    products::Region a{memory.data() + size * random.below(12), static_cast<int>(size)};
    a.rows = {1 + random.below(3), 1 + random.below(2)};
    a.columns = {1 + random.below(3), a.rows.count * a.rows.stride + random.below(6)};
    a.batch = {1 + random.below(2), a.columns.count * a.columns.stride + random.below(6)};
    if (random.below(2) == 0) std::swap(a.rows, a.columns);
    return a;
  };
  const auto bytes_of = [](const products::Region& a) {
    std::set<const char*> bytes;
    for (Offset e = 0; e < a.batch.count * a.rows.count * a.columns.count; ++e) {
      const Offset place = e % a.rows.count * a.rows.stride +
                           e / a.rows.count % a.columns.count * a.columns.stride +
                           e / a.rows.count / a.columns.count * a.batch.stride;
      for (int k = 0; k < a.element_bytes; ++k)
        bytes.insert(static_cast<const char*>(a.data) + place * a.element_bytes + k);
    }
    return bytes;
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const products::Region output = random_region();
    products::Region input = random_region();
    input.batch.stride = random.below(20);
    std::set<const char*> shared = bytes_of(input);
    bytes_of(output).merge(shared);
    const auto check = [&] { products::check_apart(output, "D", input, "A"); };
    shared.empty() ? check() : expect_refusal("overlaps", check);
  }
}

TEST(Elements, EveryNumberAndEveryTieRoundsByTheDefinition) {
  for (const Element type : {f16, bf16, e4m3, e5m2}) {
    const unsigned sign = type >= e4m3 ? 0x80 : 0x8000;
    const auto bits_of = [&](double value) {
      unsigned bits = 0;
      convert_elements(&value, f64, &bits, type, 1);
      return bits;
    };
    for (unsigned bits = 0; bits < 2 * sign; ++bits) {
      double value = 0;
      convert_elements(&bits, type, &value, f64, 1);
      const double exact = decode(type, bits);
      ASSERT_TRUE(value == exact || (std::isnan(value) && std::isnan(exact))) << bits;
      const double next = decode(type, bits + 1);
      if (!std::isfinite(exact) || !std::isfinite(next)) continue;
      ASSERT_EQ(bits_of(exact), bits);
      ASSERT_EQ(bits_of(exact + (next - exact) * (0.5 - 0x1p-30)), bits);
      ASSERT_EQ(bits_of(exact + (next - exact) * 0.5), bits + bits % 2);
      ASSERT_EQ(bits_of(exact + (next - exact) * (0.5 + 0x1p-30)), bits + 1);
    }
    EXPECT_TRUE(std::isnan(decode(type, bits_of(NAN))));
    EXPECT_EQ(decode(type, bits_of(-3.4e38)), type == e4m3   ? -448
                                              : type == e5m2 ? -57344
                                                             : -HUGE_VAL);
  }
}

}  // namespace
}  // namespace corbel::test
