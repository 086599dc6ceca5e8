#include "distributed/options.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include <fmt/core.h>
#include <omp.h>

#include "comm/endpoint.hpp"
#include "solver/preparation.hpp"

namespace corbel::distributed {
namespace {

struct Choice {
  const char* name;
  std::uint64_t digest;
};

template <class Value>
Choice choice(const char* name, const Value& value) {
  if constexpr (std::ranges::range<Value>) {
    return {name, fingerprint(std::as_bytes(std::span(value)), 1)};
  } else {
    return choice(name, std::array{value});
  }
}

}  // namespace

int default_threads(const Communicator& communicator) {
  // A launcher that binds ranks to cores has lowered this already.
  const int available = omp_get_max_threads();
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return available;
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(cores / communicator.endpoint()->local_size, 1, available);
}

void agree_on_options(const comm::Group& group, const Settings& settings, Overlap overlap,
                      int scalar) {
  group.agree([&] {
    if (!settings.schur_rows.empty()) {
      throw InputError(
          "several ranks or devices cannot make a Schur complement; use a SparseSolver on one");
    }
    if (!settings.devices.empty()) {
      throw InputError(
          "a rank uses its current GPU, so Options::devices must be empty; start a rank for each");
    }
  });
  const std::array choices{choice("scalar type", scalar),
                           choice("kind", settings.kind),
                           choice("device", settings.device),
                           choice("precision", settings.precision),
                           choice("ordering", settings.ordering),
                           choice("permutation", settings.permutation),
                           choice("tolerance", *settings.tolerance),
                           choice("check", settings.check),
                           choice("delay_pivots", settings.delay_pivots),
                           choice("pivot_threshold", settings.pivot_threshold),
                           choice("singularity_threshold", *settings.singularity_threshold),
                           choice("regularization", settings.regularization.signs),
                           choice("regularization", settings.regularization.size),
                           choice("best_effort", settings.best_effort),
                           choice("overlap", overlap)};
  std::array<std::uint64_t, choices.size()> mine{};
  std::ranges::transform(choices, mine.begin(), &Choice::digest);
  const auto all = group.all_gather(mine);
  for (int rank = 1; rank < group.size(); ++rank) {
    const auto k =
        static_cast<std::size_t>(std::ranges::mismatch(all[0], all[rank]).in1 - all[0].begin());
    if (k == choices.size()) continue;
    throw InputError(fmt::format("ranks 0 and {} differ in their {}; it must be the same on all",
                                 rank, choices[k].name));
  }
}

}  // namespace corbel::distributed
