// Every configuration against a reference in long double, with the output poisoned first.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include <gtest/gtest.h>

#include "products/matmul_problem.hpp"
#include "support/random.hpp"

namespace corbel::test {
namespace {

using enum Element;

/// A problem in a place.
class Trial {
 public:
  Trial(const Place& place, const MatmulProblem& problem)
      : place_(place), problem_(problem), placed_(place, problem), multiplier_(place.options) {}

  std::vector<MatmulConfiguration> candidates() { return multiplier_.candidates(placed_.product); }

  /// Each configuration has a D of its own, so that a card is waited for only once. Bits that have
  /// passed before are not compared with the reference again.
  void run(const std::vector<MatmulConfiguration>& configurations, bool verify = false) {
    const std::vector<char>& poison = problem_.d.bytes;
    const std::size_t pitch = (poison.size() / 16 + 1) * 16;
    std::vector<char> all(configurations.size() * pitch);
    for (std::size_t at = 0; at < all.size(); at += pitch) std::ranges::copy(poison, &all[at]);
    const Placed results(place_, all);
    Matmul product = placed_.product;
    product.verify = verify;
    for (std::size_t k = 0; k < configurations.size(); ++k) {
      product.d.data = results.data() + k * pitch + problem_.d.byte_of(0, 0, 0);
      if (problem_.recipe.in_place) product.c.data = product.d.data;
      product.configuration = configurations[k];
      MatmulConfiguration ran = multiplier_.matmul(product);
      EXPECT_LE(std::exchange(ran.cluster, configurations[k].cluster), configurations[k].cluster);
      EXPECT_EQ(ran, configurations[k]);
    }
    all = results.read();
    const char* bytes = all.data();
    for (MatmulConfiguration configuration : configurations) {
      SCOPED_TRACE(to_string(configuration));
      configuration.cluster = 1;
      const std::string name = problem_.name + to_string(configuration);
      if (!expect_same_bits(place_, name, bytes, poison.size())) {
        problem_.expect_result({bytes, bytes + poison.size()});
      }
      bytes += pitch;
    }
  }

  void run_all() { run(candidates()); }

  /// The emulator has time for only those that are `wanted`.
  template <class Wanted>
  void run_some(Wanted wanted, bool verify = false) {
    std::vector<MatmulConfiguration> list = candidates();
    if (!place_.is_card) std::erase_if(list, std::not_fn(wanted));
    run(list, verify);
  }

 private:
  const Place& place_;
  const MatmulProblem& problem_;
  PlacedMatmul placed_;
  Multiplier multiplier_;
};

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
  for_each_place([&](const Place& place) { Trial(place, problem).run_all(); });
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
      Trial(place, problem).run_some([&](const MatmulConfiguration& next) {
        const bool portable = next.kernel == MatmulKernel::portable;
        return next.tile_rows == 128 && next.tile_columns == (portable ? 128 : 256) &&
               next.splits == 1 && next.cluster <= 2 && (!portable || layouts < 4);
      });
    });
  }
}

/// Hopper writes these by tensor copies, through boxes of shared memory that a warp uses in turn.
TEST(Matmul, AlignedResultsOfEveryKind) {
  const MatmulRecipe recipes[] = {
      {.m = 70, .n = 264, .k = 8, .output = f16, .layouts = 5, .alpha = 0.3},
      {.m = 20, .n = 264, .k = 8, .input = e4m3, .output = bf16, .layouts = 5, .batch = 2},
      {.m = 20,
       .n = 264,
       .k = 8,
       .output = bf16,
       .layouts = 5,
       .bias = MatmulRecipe::column_bias,
       .activation = Activation::gelu,
       .scaled = true},
      {.m = 21,
       .n = 36,
       .k = 8,
       .layouts = 5,
       .bias = MatmulRecipe::row_bias,
       .activation = Activation::relu},
      {.m = 21,
       .n = 264,
       .k = 8,
       .output = f16,
       .layouts = 13,
       .batch = 2,
       .beta = 2,
       .bias = MatmulRecipe::column_bias},
      {.m = 21, .n = 100, .k = 8, .layouts = 5, .beta = -2, .in_place = true},
      {.m = 36, .n = 21, .k = 8, .layouts = 1, .activation = Activation::relu},
      {.m = 20, .n = 132, .k = 8, .layouts = 5, .alpha = -1, .beta = 1, .in_place = true}};
  for (const MatmulRecipe& recipe : recipes) {
    const MatmulProblem problem(recipe);
    for_each_place([&](const Place& place) {
      if (!place.leads) return;
      Trial trial(place, problem);
      for (const bool verify : {false, true}) {
        trial.run_some(
            [](const auto& next) { return next.tile_columns == 256 && next.cluster == 1; }, verify);
      }
    });
  }
}

TEST(Matmul, AddingInPlaceKeepsSubnormalNumbers) {
  const std::vector<std::uint16_t> zeros(64);
  const std::vector<float> c(64, 1e-42F);
  for_each_place([&](const Place& place) {
    const Placed a(place, zeros);
    const Placed d(place, c);
    const MatmulInput factor{a.data(), f16, 8, 8};
    const MatmulOutput sum{d.data(), f32, 8, 8};
    Multiplier(place.options).matmul({.a = factor, .b = factor, .c = sum, .d = sum, .beta = 1});
    EXPECT_EQ(d.read<float>(), c);
  });
}

TEST(Matmul, AClusterAddsItsPartsAsASecondKernelDoes) {
  const MatmulProblem problem({.m = 70, .n = 12, .k = 1000, .layouts = 5, .beta = 1});
  for_each_place([&](const Place& place) {
    if (place.options.device != Device::gpu || !place.leads) return;
    Trial(place, problem).run_some([](const MatmulConfiguration& next) {
      return next.kernel == MatmulKernel::hopper && next.tile_columns == 64 && next.splits >= 4;
    });
  });
}

/// Their blocks share loads, and a second kernel adds the parts.
TEST(Matmul, PinsWithSplitsAndAClusterOfAnotherSizeRun) {
  const MatmulProblem problem({.m = 130, .n = 12, .k = 500, .layouts = 5});
  for_each_place([&](const Place& place) {
    Trial trial(place, problem);
    if (trial.candidates()[0].kernel != MatmulKernel::hopper) return;
    trial.run({{MatmulKernel::hopper, 128, 64, 4, 2}, {MatmulKernel::hopper, 128, 64, 2, 4}});
  });
}

TEST(Matmul, ACapOnClustersChangesNothingElseOfTheChoice) {
  const MatmulProblem problem({.m = 8, .n = 8, .k = 4096});
  for_each_place([&](const Place& place) {
    if (!place.leads) return;
    const PlacedMatmul placed(place, problem);
    MatmulConfiguration expected = Multiplier(place.options).candidates(placed.product)[0];
    EXPECT_EQ(expected.cluster > 1, expected.kernel == MatmulKernel::hopper);
    ProductOptions options = place.options;
    for (const int cap : {4, 2, 1}) {
      options.largest_cluster = cap;
      expected.cluster = std::min(expected.cluster, cap);
      EXPECT_EQ(Multiplier(options).matmul(placed.product), expected);
      const std::vector<char> bytes = placed.d.read();
      if (!expect_same_bits(place, "D", bytes.data(), bytes.size())) problem.expect_result(bytes);
    }
  });
}

TEST(Matmul, TheTileKernelTakesFactorsInPlaceAndPacked) {
  for (const Element type : {f32, f64}) {
    for (const std::int64_t n : {132, 135}) {
      const MatmulProblem problem(
          {.m = 132, .n = n, .k = 150, .input = type, .layouts = n == 132 ? 2U : 1U});
      for_each_place([&](const Place& place) {
        if (place.leads) Trial(place, problem).run_all();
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
      if (place.is_card && place.leads) return Trial(place, problem).run_all();
      Trial trial(place, problem);
      const std::vector<MatmulConfiguration> list = trial.candidates();
      trial.run({list[seed / 2 % list.size()]}, (seed + turn) % 4 == 0);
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
      {.m = 600, .n = 520, .k = 200, .alpha = -1, .beta = 1, .in_place = true},
      {.m = 200,
       .n = 520,
       .k = 1100,
       .output = f16,
       .batch = 2,
       .beta = 2,
       .bias = MatmulRecipe::row_bias,
       .activation = Activation::gelu,
       .scaled = true},
      {.m = 300, .n = 260, .k = 1300, .input = e5m2, .second_input = e4m3, .layouts = 5},
      {.m = 260, .n = 400, .k = 300, .input = e4m3, .output = f16, .layouts = 2, .batch = 2},
      {.m = 300, .n = 260, .k = 700, .input = f32, .tf32 = true},
      {.m = 300, .n = 260, .k = 700, .input = f32},
      {.m = 300, .n = 260, .k = 700, .input = f64}};
  for (const MatmulRecipe& recipe : recipes) {
    std::optional<MatmulProblem> problem;
    for_each_place([&](const Place& place) {
      // The emulator is too slow, and the CPU takes the first alone.
      if (!place.is_card && (place.options.device == Device::gpu || &recipe != recipes)) return;
      if (!problem) problem.emplace(recipe);
      Trial(place, *problem).run_all();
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
      Trial trial(place, *problem);
      trial.run({trial.candidates()[0]}, true);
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
