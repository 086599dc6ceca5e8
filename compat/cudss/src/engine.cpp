#include "engine.hpp"

#include <corbel/batch_solver.hpp>
#include <corbel/sparse_solver.hpp>

#include <cmath>

namespace corbel::cudss {
namespace {

template <class T>
std::span<const T> typed(Values values) {
  return {static_cast<const T*>(values.data), static_cast<std::size_t>(values.count)};
}

template <class T>
DenseView<T> typed(Block block) {
  return {static_cast<T*>(block.data), block.rows, block.columns, block.stride};
}

template <class T, class Operand>
auto typed(std::span<const Operand> operands) {
  std::vector<decltype(typed<T>(operands[0]))> list;
  list.reserve(operands.size());
  for (const Operand& operand : operands) list.push_back(typed<T>(operand));
  return list;
}

template <class T>
Csr untyped(SparseMatrix<T> matrix) {
  return {std::move(matrix.offsets), std::move(matrix.indices), pack(matrix.values)};
}

/// All that the two solvers do alike, and all that is asked of one member.
template <class T, class Solver>
class EngineOf : public Engine {
 public:
  explicit EngineOf(Options options) : whole_(std::move(options)) {}

  void set_stream(cudaStream_t stream) final { whole_.set_stream(stream); }
  [[nodiscard]] MemoryEstimate memory_estimate() const final { return whole_.memory_estimate(); }

  EliminationOrder elimination_order(std::int64_t member) final {
    return solver(member).elimination_order();
  }

  Pivots pivots(std::int64_t member, bool scaled) final {
    using Real = decltype(std::abs(T{}));
    Factorization<T> factors = solver(member).factorization(FactorParts::pivots);
    const bool is_root = solver(member).report().kind == Kind::spd;
    const std::size_t n = factors.diagonal.size();
    std::vector<T> diagonal(n);
    for (std::size_t k = 0; k < n; ++k) {
      const std::int32_t i = factors.order.rows[k];
      const double scale = factors.row_scale[i] * factors.column_scale[factors.order.columns[k]];
      const double divisor = scaled ? 1 : is_root ? std::sqrt(scale) : scale;
      diagonal[i] = factors.diagonal[k] / static_cast<Real>(divisor);
    }
    const auto scales = [&](const std::vector<double>& all) {
      return pack(scaled ? std::vector<Real>(all.begin(), all.end()) : std::vector<Real>(n, 1));
    };
    return {std::move(factors.order), pack(diagonal), scales(factors.row_scale),
            scales(factors.column_scale)};
  }

  void solve_steps(std::int64_t member, SolveStep first, SolveStep last, Block b, Block x,
                   Operation operation) final {
    solver(member).solve_steps(first, last, typed<const T>(b), typed<T>(x), operation);
  }

  void schur_complement(std::int64_t member, Block s) final {
    solver(member).schur_complement(typed<T>(s));
  }
  Csr sparse_schur_complement(std::int64_t member) final {
    return untyped(solver(member).sparse_schur_complement());
  }
  Csr schur_pattern(std::int64_t member) final { return untyped(solver(member).schur_pattern()); }

  void refactor_async(Values values) final { whole_.refactor_async(typed<T>(values)); }
  void solve_async(Block b, Block x, Operation operation) final {
    whole_.solve_async(typed<const T>(b), typed<T>(x), operation);
  }
  AsyncStatus async_status() final { return whole_.async_status(); }

 protected:
  Solver whole_;

 private:
  virtual SparseSolver<T>& solver(std::int64_t member) = 0;
};

template <class T>
class LoneEngine final : public EngineOf<T, SparseSolver<T>> {
 public:
  using EngineOf<T, SparseSolver<T>>::EngineOf;

  void analyse(std::span<const SparsePattern> patterns, Values values) override {
    whole_.analyse({patterns[0], typed<T>(values)});
  }
  void set_active(std::span<const std::uint8_t> /*mask*/) override {}
  void factor(std::span<const Values> values, bool again) override {
    again ? whole_.refactor(typed<T>(values[0])) : whole_.factor(typed<T>(values[0]));
  }
  void solve(std::span<const Block> b, std::span<const Block> x, Operation operation) override {
    whole_.solve(typed<const T>(b[0]), typed<T>(x[0]), operation);
  }

  [[nodiscard]] Report report() const override { return whole_.report(); }
  [[nodiscard]] Report report(std::int64_t /*member*/) const override { return whole_.report(); }
  Inertia inertia(std::int64_t /*member*/) override { return whole_.inertia(); }

 private:
  using EngineOf<T, SparseSolver<T>>::whole_;

  SparseSolver<T>& solver(std::int64_t /*member*/) override { return whole_; }
};

template <class T>
class BatchEngine final : public EngineOf<T, BatchSolver<T>> {
 public:
  BatchEngine(std::int64_t members, Options options)
      : EngineOf<T, BatchSolver<T>>(std::move(options)), members_(members) {}

  void analyse(std::span<const SparsePattern> patterns, Values /*values*/) override {
    if (patterns.size() == 1) return whole_.analyse({patterns[0]}, members_);
    std::vector<SparseView<T>> views;
    for (const SparsePattern& pattern : patterns) views.push_back({pattern});
    whole_.analyse(views);
  }
  void set_active(std::span<const std::uint8_t> mask) override { whole_.set_active(mask); }

  void factor(std::span<const Values> values, bool again) override {
    const auto run = [&](const auto& all) { again ? whole_.refactor(all) : whole_.factor(all); };
    finish_all([&] { values.size() == 1 ? run(typed<T>(values[0])) : run(typed<T>(values)); });
  }

  void solve(std::span<const Block> b, std::span<const Block> x, Operation operation) override {
    finish_all([&] {
      if (b.size() == 1) return whole_.solve(typed<const T>(b[0]), typed<T>(x[0]), operation);
      whole_.solve(typed<const T>(b), typed<T>(x), operation);
    });
  }

  [[nodiscard]] Report report() const override { return with(whole_.report(), last_failure_); }
  [[nodiscard]] Report report(std::int64_t member) const override {
    return with(whole_.report(member), whole_.outcome(member));
  }
  Inertia inertia(std::int64_t member) override { return whole_.inertia(member); }

 private:
  using EngineOf<T, BatchSolver<T>>::whole_;

  SparseSolver<T>& solver(std::int64_t member) override { return whole_.solver(member); }

  static Report with(Report report, const Outcome& outcome) {
    if (outcome.status != Status::ok) {
      report.status = outcome.status;
      report.status_message = outcome.message;
    }
    return report;
  }

  template <class Call>
  void finish_all(Call&& call) {
    last_failure_ = {};
    try {
      call();
    } catch (const BatchError& error) {
      last_failure_ = {error.status(), error.what()};
    }
  }

  std::int64_t members_;
  Outcome last_failure_;
};

template <class T>
std::unique_ptr<Engine> make(std::int64_t members, Options options) {
  if (members == 1) return std::make_unique<LoneEngine<T>>(std::move(options));
  return std::make_unique<BatchEngine<T>>(members, std::move(options));
}

}  // namespace

std::unique_ptr<Engine> make_engine(cudaDataType_t type, std::int64_t members, Options options) {
  if (type == CUDA_R_32F) return make<float>(members, std::move(options));
  if (type == CUDA_R_64F) return make<double>(members, std::move(options));
  if (type == CUDA_C_32F) return make<std::complex<float>>(members, std::move(options));
  return make<std::complex<double>>(members, std::move(options));
}

}  // namespace corbel::cudss
