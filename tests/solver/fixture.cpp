#include "solver/fixture.hpp"

#include <algorithm>
#include <cstdlib>

namespace corbel::test {
namespace {

/// CORBEL_TEST_RANKS makes so many ranks share the device. Their cases are as small as emulated
/// ones.
int ranks_behind_solvers() {
  const char* ranks = std::getenv("CORBEL_TEST_RANKS");
  return ranks != nullptr ? std::stoi(ranks) : 0;
}

}  // namespace

bool is_long_run() { return std::getenv("CORBEL_LONG_TESTS") != nullptr; }

int effort(int emulated, int usual, int long_run) {
  if (platform().is_emulated || ranks_behind_solvers() > 0) return is_long_run() ? usual : emulated;
  return is_long_run() ? long_run : usual;
}

Options tested(Kind kind) {
  return {.kind = kind,
          .device = platform().device,
          .devices = std::vector<int>(ranks_behind_solvers())};
}

SparseMatrix<double> laplacian(Index nx, Index ny, double shift, std::uint64_t seed) {
  Random random(seed);
  std::vector<Triplet<double>> entries;
  const auto connect = [&](Index i, Index j) {
    const double weight = seed == 0 ? 1 : 1.5 + random.uniform();
    entries.insert(entries.end(),
                   {{i, i, weight}, {j, j, weight}, {i, j, -weight}, {j, i, -weight}});
  };
  for (Index i = 0; i < nx * ny; ++i) {
    entries.push_back({i, i, shift});
    if (i % nx > 0) connect(i, i - 1);
    if (i >= nx) connect(i, i - nx);
  }
  return from_triplets(nx * ny, std::move(entries));
}

testing::AssertionResult fails(Status status, const std::vector<std::string_view>& phrases,
                               const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    const auto is_there = [&](std::string_view phrase) { return mentions({error.what()}, phrase); };
    if (error.status() == status && std::ranges::all_of(phrases, is_there)) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << to_string(error.status()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

bool mentions(const std::vector<std::string>& lines, std::string_view phrase) {
  return std::ranges::any_of(
      lines, [&](const std::string& line) { return line.find(phrase) != std::string::npos; });
}

}  // namespace corbel::test

void corbel::PrintTo(const Inertia& inertia, std::ostream* stream) {
  *stream << inertia.positive << " positive, " << inertia.negative << " negative, " << inertia.zero
          << " zero";
}
