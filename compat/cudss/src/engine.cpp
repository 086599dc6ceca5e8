#include "engine.hpp"

#include <corbel/batch_solver.hpp>
#include <corbel/sparse_solver.hpp>

#include <cmath>
#include <optional>
#include <stdexcept>
#include <type_traits>

#include "boundary.hpp"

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

/// All that is asked of one member's SparseSolver.
template <class T>
class EngineOfMembers : public Engine {
 public:
  EliminationOrder elimination_order(std::int64_t member) override {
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

 private:
  virtual SparseSolver<T>& solver(std::int64_t member) = 0;
};

/// All that SparseSolver and BatchSolver do alike.
template <class T, class Solver>
class EngineOf : public EngineOfMembers<T> {
 public:
  explicit EngineOf(const Options& options) : whole_(options) {}

  void set_stream(cudaStream_t stream) override { whole_.set_stream(stream); }
  [[nodiscard]] MemoryEstimate memory_estimate() const final { return whole_.memory_estimate(); }
  [[nodiscard]] std::int64_t device_minimum() const final {
    if constexpr (std::is_same_v<Solver, BatchSolver<T>>) {
      return whole_.memory_estimate().device_peak;  // a batch has no hybrid memory
    } else {
      return whole_.device_minimum();
    }
  }

  void refactor_async(Values values) final { whole_.refactor_async(typed<T>(values)); }
  void solve_async(Block b, Block x, Operation operation) final {
    whole_.solve_async(typed<const T>(b), typed<T>(x), operation);
  }
  AsyncStatus async_status() final { return whole_.async_status(); }

 protected:
  Solver whole_;
};

template <class T>
class LoneEngine final : public EngineOf<T, SparseSolver<T>> {
 public:
  explicit LoneEngine(Options options)
      : EngineOf<T, SparseSolver<T>>(options), options_(std::move(options)) {}

  void analyse(std::span<const SparsePattern> patterns, Values values) override {
    whole_.analyse({patterns[0], typed<T>(values)});
  }
  void set_stream(cudaStream_t stream) override { whole_.set_stream(options_.stream = stream); }
  bool limit_gpu_memory(std::int64_t bytes) override {
    if (!options_.devices.empty()) return false;
    options_.device = Device::gpu;
    options_.memory_limit = bytes;
    SparseSolver<T> limited(options_);
    limited.analyse_like(whole_);
    whole_ = std::move(limited);
    return true;
  }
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

  Options options_;
};

template <class T>
class BatchEngine final : public EngineOf<T, BatchSolver<T>> {
 public:
  BatchEngine(std::int64_t members, const Options& options)
      : EngineOf<T, BatchSolver<T>>(options), members_(members) {}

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

/// Parts of a row that several processes give are summed, as in cuDSS.
template <class T>
class DistributedEngine final : public EngineOfMembers<T> {
 public:
  DistributedEngine(const Communicator& communicator, RowRange rows, const Options& options)
      : whole_(communicator, options, Overlap::summed),
        rows_(rows),
        settles_inertia_(options.precision == Precision::full && options.kind != Kind::general &&
                         (options.kind != Kind::symmetric || std::is_floating_point_v<T>)) {}

  void analyse(std::span<const SparsePattern> patterns, Values values) override {
    whole_.analyse({patterns[0], typed<T>(values)}, rows_);
  }
  void set_stream(cudaStream_t stream) override { whole_.set_stream(stream); }
  void factor(std::span<const Values> values, bool again) override {
    inertia_.reset();
    again ? whole_.refactor(typed<T>(values[0])) : whole_.factor(typed<T>(values[0]));
    // One process may ask for the inertia alone, so any work for it is done while all are here.
    try {
      inertia_ = settles_inertia_ ? whole_.inertia() : whole_.report().inertia;
    } catch (const AccuracyError& error) {
      log(Level::info, "the inertia is not known: ", error.what());
    }
  }
  void solve(std::span<const Block> b, std::span<const Block> x, Operation operation) override {
    whole_.solve(typed<const T>(b[0]), b[0].first_row, typed<T>(x[0]), x[0].first_row, operation);
  }

  [[nodiscard]] Report report() const override { return whole_.report(); }
  [[nodiscard]] Report report(std::int64_t /*member*/) const override { return whole_.report(); }
  [[nodiscard]] MemoryEstimate memory_estimate() const override { return whole_.memory_estimate(); }
  [[nodiscard]] std::int64_t device_minimum() const override { return whole_.device_minimum(); }
  Inertia inertia(std::int64_t /*member*/) override {
    if (inertia_) return *inertia_;
    if (settles_inertia_) throw AccuracyError("no factors could be trusted for the inertia");
    unsupported("the processes' factors do not show the inertia; turn DOWNCAST_FACTORS off");
  }
  EliminationOrder elimination_order(std::int64_t /*member*/) override {
    return whole_.elimination_order();
  }

  void refactor_async(Values /*values*/) override { refuse(); }
  void solve_async(Block /*b*/, Block /*x*/, Operation /*operation*/) override { refuse(); }
  AsyncStatus async_status() override { refuse(); }

 private:
  SparseSolver<T>& solver(std::int64_t /*member*/) override { refuse(); }
  [[noreturn]] static void refuse() { throw std::logic_error("this is not for several processes"); }

  DistributedSolver<T> whole_;
  RowRange rows_;
  bool settles_inertia_;
  std::optional<Inertia> inertia_;
};

/// Calls `make` with a number of the type.
template <class Make>
std::unique_ptr<Engine> for_type(cudaDataType_t type, Make&& make) {
  if (type == CUDA_R_32F) return make(float{});
  if (type == CUDA_R_64F) return make(double{});
  if (type == CUDA_C_32F) return make(std::complex<float>{});
  return make(std::complex<double>{});
}

}  // namespace

std::unique_ptr<Engine> make_engine(cudaDataType_t type, std::int64_t members, Options options) {
  return for_type(type, [&]<class T>(T) -> std::unique_ptr<Engine> {
    if (members == 1) return std::make_unique<LoneEngine<T>>(std::move(options));
    return std::make_unique<BatchEngine<T>>(members, options);
  });
}

std::unique_ptr<Engine> make_engine(cudaDataType_t type, const Communicator& communicator,
                                    RowRange rows, const Options& options) {
  return for_type(type, [&]<class T>(T) -> std::unique_ptr<Engine> {
    return std::make_unique<DistributedEngine<T>>(communicator, rows, options);
  });
}

}  // namespace corbel::cudss
