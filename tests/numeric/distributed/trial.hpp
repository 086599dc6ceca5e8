// Runs the distributed factors on one matrix, with threads as ranks.
#pragma once

#include <corbel/error.hpp>

#include <numeric>

#include "numeric/contract.hpp"
#include "numeric/distributed/factors.hpp"
#include "numeric/distributed/layouts.hpp"
#include "solver/share_forecast.hpp"

namespace corbel::test {

/// Set by `main`.
inline Device device = Device::cpu;
inline bool emulated = false;

struct Trial {
  Method method = Method::cholesky;
  Pivoting pivoting = Pivoting::delayed;
  double threshold = 0.1;
  int ranks = 4;
  int depth = 3;  ///< of the top fronts; 0 is the real mapping
  Index block = 3;
  std::uint64_t seed = 1;
  Ordering ordering = Ordering::automatic;
  int threads = 1;
  int vectors = 3;
  Offset device_limit = 0;
  /// Rank 1 tries with this much host memory first, and then without a limit.
  Offset host_limit = 0;
};

template <class T>
struct Outcome {
  FactorSummary summary;
  Determinant determinant;
  std::vector<DenseMatrix<T>> solutions;  ///< for each operation
  double backward_error = 0;              ///< the worst of them
  std::vector<distributed::MemoryUse> memory;
  std::vector<Offset> host_peaks;
  std::vector<distributed::Effort> efforts;
  std::vector<ShareForecast> forecasts;
  std::vector<std::string> errors;
};

/// What all ranks must see alike.
inline auto digest(const FactorSummary& s) {
  return std::tuple(s.failed_position, s.negative, s.null, s.delayed, s.smallest_pivot, s.growth);
}

/// Factors A twice, and solves consistent systems for every operation.
template <class T>
Outcome<T> run(const SparseMatrix<T>& a, const Trial& trial) {
  std::vector<Index> natural(a.rows);
  std::iota(natural.begin(), natural.end(), 0);
  AnalysisRequest analysis{.symmetric = trial.method != Method::lu, .ordering = trial.ordering};
  if (trial.ordering == Ordering::given) analysis.permutation = natural;
  const Structure structure = analyse_pattern(pattern_of(a), analysis).structure;
  const distribution::ShareMaker maker(
      structure, trial.depth == 0 ? distribution::distribute(structure, trial.ranks, device)
                                  : random_distribution(structure, trial.ranks, trial.depth,
                                                        trial.block, trial.seed));
  FactorRequest request = request_for<T>(trial.method, trial.pivoting);
  request.pivot_threshold = trial.threshold;

  Outcome<T> outcome;
  for (const Operation operation : all_operations)
    outcome.solutions.push_back(multiply(a, random_dense<T>(a.rows, trial.vectors, 7), operation));
  const std::vector<DenseMatrix<T>> b = outcome.solutions;
  outcome.memory.resize(trial.ranks);
  outcome.host_peaks.resize(trial.ranks);
  outcome.efforts.resize(trial.ranks);
  outcome.forecasts.resize(trial.ranks);
  outcome.errors.resize(trial.ranks);
  std::vector<FactorSummary> summaries(trial.ranks);
  std::vector<Determinant> determinants(trial.ranks);
  const auto body = [&](const Communicator& communicator) {
    const int rank = communicator.rank();
    const auto share = std::make_shared<const distribution::Share>(maker.share(rank));
    std::vector<T> entries(share->sources.size());
    for (std::size_t k = 0; k < entries.size(); ++k) entries[k] = a.values[share->sources[k]];
    const auto make = [&](const std::shared_ptr<cpu::MemoryBudget>& budget) {
      return distributed::make_factors(communicator, share, cyclic::type_of<T>, device,
                                       {trial.threads, trial.device_limit}, budget);
    };
    if (trial.host_limit > 0) {
      try {
        make(std::make_shared<cpu::MemoryBudget>(rank == 1 ? trial.host_limit : 0))
            ->factor(entries.data(), request);
      } catch (const MemoryError& error) {
        outcome.errors[rank] = error.what();
      }
    }
    const auto budget = std::make_shared<cpu::MemoryBudget>(0);
    const auto factors = make(budget);
    summaries[rank] = factors->factor(entries.data(), request);
    outcome.host_peaks[rank] = budget->peak();
    outcome.memory[rank] = factors->memory_use();
    if (summaries[rank].failed_position != none) return;
    if (!emulated) {
      const FactorSummary first =
          std::exchange(summaries[rank], factors->factor(entries.data(), request));
      // Under a limit, the factors of later subtrees may now crowd an earlier one out to the host.
      EXPECT_TRUE(digest(first) == digest(summaries[rank]) || trial.device_limit > 0);
    }
    outcome.host_peaks[rank] = budget->peak();
    outcome.efforts[rank] = factors->effort();
    outcome.forecasts[rank] =
        forecast_share(*share, device, sizeof(T), trial.threads, trial.device_limit);
    determinants[rank] = factors->determinant();
    for (std::size_t k = 0; k < b.size(); ++k) {
      std::vector<T> x(share->positions.size() * trial.vectors);
      const auto place = [&](std::size_t i) {
        return structure.row_order[share->positions[i / trial.vectors]] +
               i % trial.vectors * a.rows;
      };
      for (std::size_t i = 0; i < x.size(); ++i) x[i] = b[k].values[place(i)];
      factors->solve(x.data(), trial.vectors, all_operations[k]);
      for (std::size_t i = 0; i < x.size(); ++i) outcome.solutions[k].values[place(i)] = x[i];
    }
    outcome.memory[rank] = factors->memory_use();
  };
  run_on_threads(trial.ranks, body, {.device = device});

  outcome.summary = summaries[0];
  outcome.determinant = determinants[0];
  for (int rank = 1; rank < trial.ranks; ++rank) {
    EXPECT_EQ(digest(summaries[rank]), digest(outcome.summary));
    if (!std::isfinite(outcome.summary.growth)) continue;
    EXPECT_EQ(determinants[rank].phase, outcome.determinant.phase);
    EXPECT_EQ(determinants[rank].log_magnitude, outcome.determinant.log_magnitude);
  }
  for (std::size_t k = 0; k < b.size(); ++k) {
    outcome.backward_error =
        std::max(outcome.backward_error,
                 backward_error(a, b[k].values, outcome.solutions[k].values, all_operations[k]));
  }
  return outcome;
}

inline Pattern small_grid() { return emulated ? grid_pattern(6, 4, 4) : grid_pattern(7, 6, 5); }

}  // namespace corbel::test
