// What stands behind a SparseSolver: the order of its phases, and who serves each call.
#pragma once

#include <corbel/sparse_solver.hpp>

#include "solver/asynchronous.hpp"
#include "solver/schur.hpp"
#include "solver/solve_steps.hpp"

namespace corbel {

/// Functions that SparseSolver has too are as described there.
template <class T>
class Phases {
 public:
  explicit Phases(Options options);

  /// Spares a caller who will factor at once an analysis in vain.
  void require_device() const;
  void analyse(const SparseView<T>& a);
  void analyse_like(const Phases& other);
  void factor(std::span<const T> values, Start start);
  void solve(DenseView<const T> b, DenseView<T> x, Operation operation);

  Inertia inertia();
  LogDeterminant<T> log_determinant();
  double condition_estimate();
  MemoryEstimate memory_estimate();
  Offset device_minimum();
  EliminationOrder elimination_order();
  std::vector<RankEstimate> estimate_ranks(int ranks);

  SchurComplement<T>& schur();
  SparseMatrix<T> schur_pattern();
  Factorization<T> factorization(FactorParts parts);
  void solve_steps(SolveStep first, SolveStep last, DenseView<const T> b, DenseView<T> x,
                   Operation operation);
  Asynchronous<T>& asynchronous();
  [[nodiscard]] Offset generation() const;

  void set_stream(CUstream_st* stream);
  [[nodiscard]] Settings& settings() { return settings_; }
  [[nodiscard]] const Report& report() const { return report_; }

 private:
  struct Analysed {
    template <class... Source>
    Analysed(const Settings& settings, Report& report, Source&&... source)
        : engine(settings, report, std::forward<Source>(source)...) {}

    Engine<T> engine;
    SchurComplement<T> schur{engine};
    SolveSteps<T> steps{engine};
    Asynchronous<T> asynchronous{engine};

    /// With Schur rows: all of A, which is factored only once a call concerns it.
    Report whole_report;
    std::optional<Engine<T>> whole;
    /// How it is to take the latest values, or nothing if it has them.
    std::optional<Start> whole_start;
  };

  void forget_analysis();
  [[nodiscard]] Analysed& analysed() const;
  Engine<T>& current_engine();
  Engine<T>& exact_engine(bool must_be_regular);
  Engine<T>& whole_engine();
  template <class Call>
  auto with_whole(Call&& call);
  void record_peak();

  Settings settings_;
  Report report_;
  Offset earlier_generations_ = 0;
  std::unique_ptr<Analysed> analysed_;
};

}  // namespace corbel
