// One of Corbel's sparse solvers, of any scalar type. A single matrix is a batch of one member.
#pragma once

#include <corbel/distributed_solver.hpp>
#include <corbel/factorization.hpp>
#include <corbel/report.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "arrays.hpp"

namespace corbel::cudss {

struct Values {
  const void* data = nullptr;
  std::int64_t count = 0;
};

/// Columns of numbers, or with several processes some rows of them.
struct Block {
  void* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t stride = rows;
  std::int64_t first_row = 0;
};

/// What the factors tell, in the numbering of A.
struct Pivots {
  EliminationOrder order;
  Bytes diagonal;
  Bytes row_scale;  ///< real
  Bytes column_scale;
};

struct Csr {
  std::vector<std::int64_t> offsets;
  std::vector<std::int32_t> indices;
  Bytes values;
};

/// A list of operands has one for each member, or else one in which those of all members follow
/// each other. Members that fail do not throw, but say so in their reports; a lone matrix with
/// unusable values throws InputError.
class Engine {
 public:
  virtual ~Engine() = default;

  /// One pattern for all members, or one for each. Only a lone matrix makes use of values.
  virtual void analyse(std::span<const SparsePattern> patterns, Values values) = 0;
  virtual void set_stream(cudaStream_t stream) = 0;
  /// Keeps the analysis, drops the factors, and holds to this limit on the GPU. Returns false if
  /// that takes a new engine.
  [[nodiscard]] virtual bool limit_gpu_memory(std::int64_t /*bytes*/) { return false; }
  virtual void set_active(std::span<const std::uint8_t> /*mask*/) {}
  virtual void factor(std::span<const Values> values, bool again) = 0;
  virtual void solve(std::span<const Block> b, std::span<const Block> x, Operation operation) = 0;

  [[nodiscard]] virtual Report report() const = 0;
  [[nodiscard]] virtual Report report(std::int64_t member) const = 0;
  [[nodiscard]] virtual MemoryEstimate memory_estimate() const = 0;
  [[nodiscard]] virtual std::int64_t device_minimum() const = 0;
  [[nodiscard]] virtual Inertia inertia(std::int64_t member) = 0;

  // For these a member of a batch gets a solver of its own, so they are not batched. Of divided
  // factors, only the first may be asked.

  [[nodiscard]] virtual EliminationOrder elimination_order(std::int64_t member) = 0;
  /// If not `scaled`, the diagonal is that of the factors of A itself, and the scales are 1.
  [[nodiscard]] virtual Pivots pivots(std::int64_t member, bool scaled) = 0;
  virtual void solve_steps(std::int64_t member, SolveStep first, SolveStep last, Block b, Block x,
                           Operation operation) = 0;
  virtual void schur_complement(std::int64_t member, Block s) = 0;
  [[nodiscard]] virtual Csr sparse_schur_complement(std::int64_t member) = 0;
  [[nodiscard]] virtual Csr schur_pattern(std::int64_t member) = 0;

  // These take the operands of all members as one.

  virtual void refactor_async(Values values) = 0;
  virtual void solve_async(Block b, Block x, Operation operation) = 0;
  [[nodiscard]] virtual AsyncStatus async_status() = 0;
};

std::unique_ptr<Engine> make_engine(cudaDataType_t type, std::int64_t members, Options options);
/// For a lone matrix, of which this process has these rows.
std::unique_ptr<Engine> make_engine(cudaDataType_t type, const Communicator& communicator,
                                    RowRange rows, const Options& options);

}  // namespace corbel::cudss
