// Every configuration against a reference in long double, with the output poisoned first.
#include <algorithm>
#include <cstdlib>

#include <gtest/gtest.h>

#include "products/configurations.hpp"
#include "products/matmul_problem.hpp"
#include "support/random.hpp"

namespace corbel::test {
namespace {

using enum Element;

/// The Hopper kernels can be left out, so that a fault in them does not end the other cases.
bool is_wanted(const MatmulConfiguration& configuration) {
  return configuration.kernel != MatmulKernel::hopper ||
         std::getenv("CORBEL_TEST_NO_HOPPER") == nullptr;
}

void run(const Place& place, const MatmulProblem& problem, Multiplier& multiplier,
         MatmulConfiguration configuration, bool verify = false) {
  SCOPED_TRACE(to_string(configuration));
  PlacedMatmul placed(place, problem);
  placed.product.configuration = configuration;
  placed.product.verify = verify;
  const MatmulConfiguration ran = multiplier.matmul(placed.product);
  const std::vector<char> bytes = placed.d.read();
  problem.expect_result(bytes);
  configuration.cluster = ran.cluster;
  EXPECT_EQ(ran, configuration);
  configuration.cluster = 1;
  expect_same_bits(place, problem.name + to_string(configuration), bytes.data(), bytes.size());
}

std::vector<MatmulConfiguration> candidates(const Place& place, const MatmulProblem& problem) {
  std::vector<MatmulConfiguration> list =
      Multiplier(place.options).candidates(PlacedMatmul(place, problem).product);
  EXPECT_TRUE(products::heuristic_may_choose_hopper || list.at(0).kernel != MatmulKernel::hopper);
  std::erase_if(list, [](const MatmulConfiguration& listed) { return !is_wanted(listed); });
  return list;
}

void run_all_candidates(const Place& place, const MatmulProblem& problem) {
  Multiplier multiplier(place.options);
  for (const MatmulConfiguration& configuration : candidates(place, problem)) {
    run(place, problem, multiplier, configuration);
  }
}

MatmulRecipe random_recipe(Random& random, Index largest) {
  const auto chance = [&](int count) { return random.below(count) == 0; };
  const auto size = [&] {
    return chance(5)   ? 1 + random.below(3)
           : chance(3) ? 4 + 4 * random.below(largest / 4)
                       : 1 + random.below(largest);
  };
  MatmulRecipe r{.m = size(), .n = size(), .k = chance(3) ? 129 + size() : size()};
  r.input = r.second_input = static_cast<Element>(random.below(6));
  if (r.input >= e4m3) r.second_input = chance(2) ? e4m3 : e5m2;
  r.output = r.input == f64 ? f64 : static_cast<Element>(1 + random.below(5));
  r.layouts = random.below(16);
  r.batch = chance(4) ? 3 : 1;
  r.shares_b = chance(2);
  r.padding = chance(2) ? 0 : 1 + random.below(4);
  r.alpha = chance(2) ? 1 : -0.75;
  r.beta = chance(2) ? 0 : 1.5;
  r.in_place = r.beta != 0 && chance(2);
  r.bias = static_cast<decltype(r.bias)>(random.below(3));
  r.activation = static_cast<Activation>(random.below(3));
  r.scaled = chance(2);
  r.tf32 = r.input == f32 && chance(2);
  return r;
}

TEST(Matmul, EveryCandidateOnEveryShare) {
  const MatmulProblem problem({.m = 130, .n = 9, .k = 130, .input = bf16, .layouts = 5});
  for_each_place([&](const Place& place) { run_all_candidates(place, problem); });
}

/// Tiles that are full, wider than one slab, and more stages deep than a ring has.
TEST(Matmul, EveryLayoutOfWholeTiles) {
  for (unsigned layouts = 0; layouts < 6; ++layouts) {
    const MatmulProblem problem({.m = 136,
                                 .n = 264,
                                 .k = layouts < 4 ? 72 : 600,
                                 .input = layouts == 5       ? e4m3
                                          : layouts % 2 == 0 ? f16
                                                             : bf16,
                                 .layouts = 4 + layouts % 4});
    for_each_place([&](const Place& place) {
      // On few SMs, each of Hopper's blocks takes several tiles.
      if (!place.leads && (layouts != 4 || place.family == 75)) return;
      Multiplier multiplier(place.options);
      for (const MatmulConfiguration& next : candidates(place, problem)) {
        const bool largest =
            next.tile_columns == (next.kernel == MatmulKernel::portable ? 128 : 256);
        if (place.is_card || (largest && next.splits == 1 && next.cluster <= 2 &&
                              (next.kernel != MatmulKernel::portable || layouts < 4))) {
          run(place, problem, multiplier, next);
        }
      }
    });
  }
}

TEST(Matmul, TheTileKernelTakesFactorsInPlaceAndPacked) {
  for (const Element type : {f32, f64}) {
    for (const std::int64_t n : {132, 135}) {
      const MatmulProblem problem(
          {.m = 132, .n = n, .k = 150, .input = type, .layouts = n == 132 ? 2U : 1U});
      for_each_place([&](const Place& place) {
        if (place.leads) run_all_candidates(place, problem);
      });
    }
  }
}

/// CORBEL_TEST_MATMULS asks for a longer sweep.
TEST(Matmul, RandomShapesTypesLayoutsAndEpilogues) {
  const char* asked = std::getenv("CORBEL_TEST_MATMULS");
  for (int seed = 0; seed < (asked != nullptr ? std::atoi(asked) : 60); ++seed) {
    Random random(seed);
    const MatmulProblem problem(random_recipe(random, 72));
    int turn = 0;
    for_each_place([&](const Place& place) {
      // Each place but a leader takes a third of the problems.
      if ((seed + turn++) % 3 != 0 && !place.leads) return;
      if (place.is_card && place.leads) return run_all_candidates(place, problem);
      const std::vector<MatmulConfiguration> list = candidates(place, problem);
      Multiplier multiplier(place.options);
      run(place, problem, multiplier, list[seed / 2 % list.size()], (seed + turn) % 4 == 0);
    });
  }
}

/// The first is the shape whose output cuBLASLt has left unwritten on a share of a card.
TEST(Matmul, LargeProductsOnACard) {
  const MatmulRecipe recipes[] = {
      {.m = 16, .n = 1000, .k = 2048, .input = f16, .output = f16, .layouts = 1},
      {.m = 16, .n = 1000, .k = 2048, .input = bf16, .output = bf16, .layouts = 7},
      {.m = 16, .n = 1000, .k = 2048, .input = e4m3, .output = bf16, .layouts = 1},
      {.m = 1100, .n = 600, .k = 200, .input = bf16, .output = bf16, .layouts = 6},
      {.m = 300, .n = 260, .k = 1300, .input = e5m2, .second_input = e4m3, .layouts = 5},
      {.m = 300, .n = 260, .k = 700, .input = f32, .tf32 = true},
      {.m = 300, .n = 260, .k = 700, .input = f32},
      {.m = 300, .n = 260, .k = 700, .input = f64}};
  for (const MatmulRecipe& recipe : recipes) {
    std::optional<MatmulProblem> problem;
    for_each_place([&](const Place& place) {
      // The emulator is too slow, and the CPU takes the first alone.
      if (!place.is_card && (place.options.device == Device::gpu || &recipe != recipes)) return;
      if (!problem) problem.emplace(recipe);
      run_all_candidates(place, *problem);
    });
  }
}

TEST(Matmul, NothingToMultiplyLeavesTheEpilogue) {
  MatmulProblem unread({.m = 5, .n = 6, .k = 7, .alpha = 0, .beta = 2});
  std::ranges::fill(unread.a.bytes, '\xff');
  const MatmulProblem shallow({.m = 5, .n = 6, .k = 0, .bias = MatmulRecipe::row_bias});
  const MatmulProblem empty({.m = 0, .n = 6, .k = 3});
  for_each_place([&](const Place& place) {
    if (!place.leads) return;
    for (const MatmulProblem* problem : {&std::as_const(unread), &shallow, &empty}) {
      run(place, *problem, *std::make_unique<Multiplier>(place.options),
          candidates(place, *problem)[0], true);
    }
  });
}

TEST(Matmul, HostArraysAreCopiedToTheDevice) {
  for (int seed = 100; seed < 112; ++seed) {
    Random random(seed);
    const MatmulProblem problem(random_recipe(random, 12));
    for_each_place([&](const Place& place) {
      if (!place.leads) return;
      const PlacedMatmul placed({.options = {.device = Device::cpu}}, problem);
      Multiplier multiplier(place.options);
      EXPECT_GE(multiplier.time(placed.product, 2), 0);
      EXPECT_TRUE(placed.d.read() == problem.d.bytes);
      multiplier.matmul(placed.product);
      problem.expect_result(placed.d.read());
    });
  }
}

TEST(Checksums, PassTheProductAndCatchOneWrongOrUnwrittenEntry) {
  for (const Element type : {f64, f32, bf16}) {
    MatmulProblem problem({.m = 40,
                           .n = 33,
                           .k = 50,
                           .input = type,
                           .layouts = type == f32 ? 7U : 1U,
                           .batch = 2,
                           .alpha = 2,
                           .beta = -1,
                           .bias = MatmulRecipe::column_bias,
                           .scaled = true});
    for_each_place([&](const Place& place) {
      if (!place.leads) return;
      Multiplier multiplier(place.options);
      PlacedMatmul placed(place, problem);
      expect_error(Status::accuracy_not_reached, "never written",
                   [&] { multiplier.verify(placed.product); });
      multiplier.matmul(placed.product);
      multiplier.verify(placed.product);

      std::vector<char> bytes = placed.d.read();
      const std::size_t byte = problem.d.byte_of(1, 17, 17);
      const double wrong = problem.d.value(bytes, byte) + (type == f64 ? 1e-9 : 0.05);
      convert_elements(&wrong, f64, &bytes[byte], problem.recipe.output, 1);
      placed.product.d.data = bytes.data();
      expect_error(Status::accuracy_not_reached,
                   type == f32 ? "row 17 of product 1" : "column 17 of product 1",
                   [&] { multiplier.verify(placed.product); });
    });
  }
}

/// Equal terms round the same way every time, which a bound for random errors would not allow.
TEST(Checksums, RaiseNoFalseAlarmAndLeaveDAloneOnATrueOne) {
  for_each_place([&](const Place& place) {
    if (!place.leads) return;
    Multiplier multiplier(place.options);
    for (const double value : {0.1, 3e-170, 7e150, double{NAN}}) {
      const std::vector<double> a(3000 * 4, value);
      std::vector<double> d(16, 5);
      const Matmul product{.a = {a.data(), f64, 4, 3000},
                           .b = {a.data(), f64, 3000, 4},
                           .d = {d.data(), f64, 4, 4},
                           .verify = true};
      if (std::isnan(value)) {
        expect_error(Status::accuracy_not_reached, "NaN or Inf",
                     [&] { multiplier.matmul(product); });
        EXPECT_EQ(d[15], 5);
      } else {
        multiplier.matmul(product);
        EXPECT_NEAR(d[15], 3000 * (value * value), 1e-9 * value * value);
      }
    }
  });
}

}  // namespace
}  // namespace corbel::test
