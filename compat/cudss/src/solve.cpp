// The solve, whole or in steps.
#include <array>
#include <cstdlib>

#include "device.hpp"
#include "phases.hpp"
#include "trouble.hpp"

namespace corbel::cudss {
namespace {

constexpr int substitution = CUDSS_PHASE_SOLVE & ~CUDSS_PHASE_SOLVE_REFINEMENT;

constexpr int bit_of(int step) { return CUDSS_PHASE_SOLVE_FWD_PERM << step; }
constexpr int last_step = static_cast<int>(SolveStep::unpermute);
static_assert(bit_of(static_cast<int>(SolveStep::diagonal)) == CUDSS_PHASE_SOLVE_DIAG);
static_assert(bit_of(last_step) == CUDSS_PHASE_SOLVE_BWD_PERM);

/// The callers of LU and Cholesky may skip the diagonal step. Corbel may have used LDL for them,
/// so it goes with the forward step.
int steps_to_take(int steps, cudssMatrixType_t type) {
  if (type == CUDSS_MTYPE_SYMMETRIC || type == CUDSS_MTYPE_HERMITIAN) return steps;
  const int diagonal = (steps & CUDSS_PHASE_SOLVE_FWD) != 0 ? CUDSS_PHASE_SOLVE_DIAG : 0;
  return (steps & ~CUDSS_PHASE_SOLVE_DIAG) | diagonal;
}

/// Whether the steps amount to a solve, which is then checked. Refinement alone gets one too.
bool is_whole(int steps) {
  return steps == CUDSS_PHASE_SOLVE_REFINEMENT || (steps & substitution) == substitution;
}

/// x may be b itself, or have its columns between those of b.
void check_pair(const Block& b, const Block& x, cudaDataType_t type) {
  if (b.columns != x.columns) invalid("b has ", b.columns, " columns, but x has ", x.columns);
  if (b.rows == 0 || x.rows == 0 || b.columns == 0) return;
  const auto size = static_cast<std::int64_t>(size_of(type));
  const std::int64_t lead =
      reinterpret_cast<std::intptr_t>(x.data) - reinterpret_cast<std::intptr_t>(b.data);
  const Block& earlier = lead >= 0 ? b : x;
  const std::int64_t distance = std::abs(lead) / size;
  if (distance >= (earlier.columns - 1) * earlier.stride + earlier.rows) return;
  const std::int64_t gap = distance % b.stride;
  const bool are_alike =
      b.rows == x.rows && b.first_row == x.first_row && (b.stride == x.stride || b.columns == 1);
  if (!are_alike || (lead != 0 && (gap < b.rows || gap + b.rows > b.stride))) {
    invalid("b and x overlap; they must be disjoint, or the very same array");
  }
}

/// Each run of neighbouring steps is one call. With no steps, x is b.
void solve_in_steps(const System& system, std::int64_t member, int steps, Block b, Block x,
                    Operation operation) {
  for (int first = 0; first <= last_step; ++first) {
    if ((steps & bit_of(first)) == 0) continue;
    int last = first;
    while (last < last_step && (steps & bit_of(last + 1)) != 0) ++last;
    system.engine->solve_steps(member, static_cast<SolveStep>(first), static_cast<SolveStep>(last),
                               b, x, operation);
    b = x;
    first = last;
  }
  if (b.data == x.data) return;
  const cudaDataType_t type = system.encoding.value_type;
  for (std::int64_t j = 0; j < b.columns; ++j) {
    copy_bytes(element(x.data, j * x.stride, type), element(b.data, j * b.stride, type),
               b.rows * size_of(type), system.stream);
  }
}

/// Those of a uniform batch's members as one, which is the fast form.
Block joined(const std::vector<Block>& blocks) {
  Block all = blocks[0];
  all.columns *= std::ssize(blocks);
  return all;
}

void solve_batch(System& system, const std::vector<Block>& b, const std::vector<Block>& x,
                 Operation operation) {
  if (system.is_nonuniform() || system.chosen_member >= 0)
    return system.engine->solve(b, x, operation);
  system.engine->solve(std::array{joined(b)}, std::array{joined(x)}, operation);
}

Block checked_block(const void* values, const Sizes& sizes, RowRange own, const char* role) {
  if (sizes.extent < own.count) {
    invalid(role, " has ", own.count, " rows, but a leading dimension of ", sizes.extent);
  }
  if (values == nullptr && own.count > 0 && sizes.columns > 0) invalid(role, " has null values");
  return {const_cast<void*>(values), own.count, sizes.columns, sizes.extent, own.first};
}

struct Operands {
  std::vector<std::int64_t> members;
  std::vector<Block> b;
  std::vector<Block> x;
};

Operands checked_operands(const Call& call, System& system) {
  Operands operands{select_members(call, system),
                    blocks_of(call.b, "b", system, Coverage::all_rows),
                    blocks_of(call.x, "x", system, Coverage::some_rows)};
  for (const std::int64_t m : operands.members) {
    if (system.members[m].stage == Stage::analysed) {
      invalid("there are no factors; CUDSS_PHASE_FACTORIZATION must succeed first");
    }
    check_pair(operands.b[m], operands.x[m], system.encoding.value_type);
  }
  return operands;
}

}  // namespace

std::vector<Block> blocks_of(cudssMatrix_t matrix, const char* role, const System& system,
                             Coverage coverage, std::optional<std::int64_t> rows) {
  const cudssMatrix& dense = live(matrix, role);
  const cudaDataType_t type = system.encoding.value_type;
  dense.require_usable(CUDSS_MFORMAT_DENSE, role);
  if (dense.encoding.value_type != type) invalid(role, " must have the value type of the matrix");
  if (dense.sizes.size() != system.sizes.size()) {
    invalid(role, " has ", dense.sizes.size(), " members, but the matrix has ",
            system.sizes.size());
  }
  const std::vector<const void*> arrays = dense.pointers(dense.arrays.values, system.stream);
  std::vector<Block> blocks;
  blocks.reserve(system.size());
  for (std::size_t m = 0; m < arrays.size(); ++m) {
    const Sizes& sizes = dense.sizes[m];
    const std::int64_t wanted = rows.value_or(system.n(m));
    if (sizes.rows != wanted) invalid(role, " has ", sizes.rows, " rows, but must have ", wanted);
    const RowRange own =
        m == 0 ? system.processes.rows_of(dense, role, coverage) : RowRange{0, wanted};
    blocks.push_back(checked_block(arrays[m], sizes, own, role));
  }
  while (std::ssize(blocks) < system.size()) {
    Block next = blocks.back();
    if (system.chosen_member < 0) next.data = element(next.data, next.stride * next.columns, type);
    blocks.push_back(next);
  }
  return blocks;
}

void solve(const Call& call, int steps) {
  System& system = call.data.analysed(call.handle.stream);
  steps = steps_to_take(steps, system.encoding.type);
  const bool whole = is_whole(steps);
  Operands operands;
  system.processes.agree([&] {
    operands = checked_operands(call, system);
    if (!whole) gather_factors(system, "the steps of a solve");
  });
  const std::vector<std::int64_t>& members = operands.members;
  const std::vector<Block>& b = operands.b;
  const std::vector<Block>& x = operands.x;
  if (members.empty()) return;

  const auto operation = static_cast<Operation>(call.config[CUDSS_CONFIG_SOLVE_MODE]);
  if (whole && only_enqueues(system))
    return system.engine->solve_async(joined(b), joined(x), operation);
  if (!whole && (steps & CUDSS_PHASE_SOLVE_REFINEMENT) != 0) {
    log(Level::hint, "only a whole solve can be refined");
  }

  const bool is_batched = whole && system.size() > 1;
  if (is_batched) solve_batch(system, b, x, operation);
  Trouble trouble(system);
  for (const std::int64_t m : members) {
    const bool is_solved = trouble.attempt(m, [&] {
      if (system.members[m].stage == Stage::unusable) {
        throw InputError("the matrix's values could not be factored, so x is NaN");
      }
      if (!whole) return solve_in_steps(system, m, steps, b[m], x[m], operation);
      if (!is_batched) system.engine->solve(b, x, operation);
    });
    if (!is_solved) fill_with_nan(system, x[m]);
  }
  if (whole) system.must_escalate = false;
  trouble.read_reports(members);
  trouble.conclude();
}

}  // namespace corbel::cudss
