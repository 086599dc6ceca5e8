// cudssDataGet. Counts are summed over the visible members of a batch, and arrays are joined.
#include <algorithm>
#include <cmath>

#include "data.hpp"
#include "device.hpp"
#include "handle.hpp"
#include "schur.hpp"
#include "trouble.hpp"

namespace corbel::cudss {
namespace {

using Integers = std::vector<std::int64_t>;

/// The visible members that have been through a factorization, of which there must be one.
Integers factored_members(const System& system) {
  Integers members = system.visible_members();
  std::erase_if(members,
                [&](std::int64_t m) { return system.members[m].stage == Stage::analysed; });
  if (members.empty()) invalid("this is known only after CUDSS_PHASE_FACTORIZATION");
  return members;
}

Report visible_report(const System& system) {
  return system.chosen_member < 0 ? system.engine->report()
                                  : system.engine->report(system.chosen_member);
}

Bytes as_indices(const System& system, const Integers& numbers) {
  return pack_indices(numbers, system.encoding.index_type);
}

/// For a batch, the first member in trouble, counted from 1.
int info(System& system) {
  Trouble trouble(system);
  trouble.read_asynchronous_status();
  trouble.conclude();
  for (const std::int64_t m : system.visible_members()) {
    const int value = system.members[m].info;
    if (value != 0)
      return system.size() > 1 && system.chosen_member < 0 ? static_cast<int>(m + 1) : value;
  }
  return 0;
}

std::int64_t factor_nonzeros(const System& system) {
  const std::int64_t in_l = visible_report(system).factor_nonzeros;
  if (system.encoding.type != CUDSS_MTYPE_GENERAL) return in_l;
  std::int64_t diagonal = 0;
  for (const std::int64_t m : system.visible_members()) {
    diagonal += system.n(m) - system.schur_size.value_or(0);
  }
  return 2 * in_l - diagonal;
}

Integers inertia(System& system) {
  const cudssMatrixType_t type = system.encoding.type;
  const bool is_self_adjoint =
      type == CUDSS_MTYPE_HERMITIAN || type == CUDSS_MTYPE_HPD ||
      (type != CUDSS_MTYPE_GENERAL && !is_complex(system.encoding.value_type));
  if (!is_self_adjoint) log(Level::hint, "a matrix of this type has no inertia");
  Integers sums{0, 0};
  Trouble trouble(system);
  for (const std::int64_t m : factored_members(system)) {
    if (!is_self_adjoint || system.members[m].stage == Stage::unusable) continue;
    trouble.attempt(m, [&] {
      const Inertia counts = system.engine->inertia(m);
      sums[0] += counts.positive;
      sums[1] += counts.negative;
    });
  }
  trouble.conclude();
  return sums;
}

Integers memory_estimates(const System& system) {
  constexpr int slots = 16;
  const MemoryEstimate bytes = system.engine->memory_estimate();
  // At worst, hybrid memory moves to the host all that the GPU would hold.
  Integers estimates{bytes.device_permanent,
                     bytes.device_peak,
                     bytes.host_permanent,
                     bytes.host_peak,
                     system.engine->device_minimum(),
                     bytes.host_peak + bytes.device_peak,
                     speaks_0_7() ? 0 : CUDSS_MEMORY_ESTIMATE_STATE_FINAL};
  estimates.resize(slots);
  return estimates;
}

/// cuDSS matches columns first, and then reorders rows and columns alike.
Bytes permutation(System& system, cudssDataParam_t parameter) {
  if (system.is_nonuniform()) unsupported("a non-uniform batch has no one permutation");
  const bool is_final = parameter == CUDSS_DATA_PERM_ROW || parameter == CUDSS_DATA_PERM_COL;
  const std::int64_t m = (is_final ? factored_members(system) : system.visible_members())[0];
  if (is_final) gather_factors(system, "the order with pivoting");
  const EliminationOrder order = is_final && system.members[m].stage == Stage::factored
                                     ? system.engine->pivots(m, true).order
                                     : system.engine->elimination_order(m);
  const int base = system.encoding.base;
  Integers result(order.rows.size());
  for (std::size_t k = 0; k < result.size(); ++k) {
    if (parameter == CUDSS_DATA_PERM_MATCHING) {
      result[order.rows[k]] = order.columns[k] + base;
    } else {
      result[k] = (parameter == CUDSS_DATA_PERM_COL ? order.columns : order.rows)[k] + base;
    }
  }
  return as_indices(system, result);
}

/// The diagonal or a scaling. A member without factors gets NaN.
Bytes pivot_array(System& system, Bytes Pivots::*part) {
  const cudaDataType_t type = system.encoding.value_type;
  const std::size_t size = size_of(type) / (part != &Pivots::diagonal && is_complex(type) ? 2 : 1);
  factored_members(system);
  gather_factors(system, "the diagonal and the scales");
  Bytes joined;
  Trouble trouble(system);
  for (const std::int64_t m : system.visible_members()) {
    Bytes piece(system.n(m) * size, nan_byte);
    if (system.members[m].stage == Stage::factored) {
      trouble.attempt(m, [&] { piece = system.engine->pivots(m, system.shows_scaling).*part; });
    }
    joined.insert(joined.end(), piece.begin(), piece.end());
  }
  trouble.conclude();
  return joined;
}

Bytes result(System& system, cudssDataParam_t parameter) {
  switch (parameter) {
    case CUDSS_DATA_LU_NNZ:
      return pack(Integers{factor_nonzeros(system)});
    case CUDSS_DATA_FLOPS:
      return pack(Integers{std::llround(visible_report(system).factor_flops)});
    case CUDSS_DATA_NSUPERPANELS:
      return as_indices(system, {visible_report(system).fronts});
    case CUDSS_DATA_NPIVOTS:
      factored_members(system);
      return as_indices(system, {visible_report(system).perturbed_pivots});
    case CUDSS_DATA_IR_N_STEPS: {
      const Report report = visible_report(system);
      return pack(std::vector{report.refinement_steps + report.krylov_steps});
    }
    case CUDSS_DATA_INERTIA:
      return as_indices(system, inertia(system));
    case CUDSS_DATA_MEMORY_ESTIMATES:
      return pack(memory_estimates(system));
    case CUDSS_DATA_HYBRID_DEVICE_MEMORY_MIN:
      return pack(Integers{system.engine->device_minimum()});
    case CUDSS_DATA_DIAG:
      return pivot_array(system, &Pivots::diagonal);
    case CUDSS_DATA_SCALE_ROW:
      return pivot_array(system, &Pivots::row_scale);
    case CUDSS_DATA_SCALE_COL:
      return pivot_array(system, &Pivots::column_scale);
    case CUDSS_DATA_SCHUR_SHAPE:
      return pack(schur_shape(system));
    default:
      return permutation(system, parameter);
  }
}

/// The caller's buffer, in host or device memory.
struct Buffer {
  [[nodiscard]] bool wants(std::size_t needed) const {
    return has_room(data, bytes, needed, written);
  }
  void deliver(const Bytes& value) const {
    if (wants(value.size())) copy_bytes(data, value.data(), value.size(), stream);
  }

  void* data;
  std::size_t bytes;
  std::size_t* written;
  cudaStream_t stream;
};

/// The tree that puts all rows in its root, which comes last. It suits any permutation.
void deliver_tree(const System& system, const Buffer& buffer) {
  const Bytes root = as_indices(system, {system.n()});
  const std::size_t others = (std::size_t{1} << std::max(system.tree_levels, 1)) - 2;
  if (!buffer.wants((others + 1) * root.size())) return;
  fill_bytes(buffer.data, 0, others * root.size(), buffer.stream);
  copy_bytes(element(buffer.data, others, system.encoding.index_type), root.data(), root.size(),
             buffer.stream);
}

void get(cudssData& data, cudssDataParam_t parameter, const Buffer& buffer) {
  switch (parameter) {
    case CUDSS_DATA_INFO:
      return buffer.deliver(
          pack(std::vector{data.system ? info(data.analysed(buffer.stream)) : 0}));
    case CUDSS_DATA_USER_PERM:
      return buffer.deliver(data.permutation);
    case CUDSS_DATA_USER_SCHUR_INDICES:
      return buffer.deliver(data.schur_mask);
    case CUDSS_DATA_UBATCH_MASK:
      return buffer.deliver(data.batch_mask);
    case CUDSS_DATA_COMM_DEVICE:
    case CUDSS_DATA_COMM_HOST:
    case CUDSS_DATA_USER_ND_PARTITION_TREE:
    case CUDSS_DATA_USER_HOST_INTERRUPT:
      unsupported("this parameter can only be set");
    case CUDSS_DATA_ND_PARTITION_TREE:
      return deliver_tree(data.analysed(buffer.stream), buffer);
    case CUDSS_DATA_SCHUR_MATRIX:
      if (!buffer.wants(sizeof(cudssMatrix_t))) return;
      return fill_schur_matrix(data.analysed(buffer.stream),
                               *static_cast<cudssMatrix_t*>(buffer.data));
    default:
      return buffer.deliver(result(data.analysed(buffer.stream), parameter));
  }
}

}  // namespace
}  // namespace corbel::cudss

cudssStatus_t cudssDataGet(cudssHandle_t handle, cudssData_t data, cudssDataParam_t parameter,
                           void* value, size_t bytes, size_t* written) {
  using namespace corbel::cudss;
  return guard(__func__, [&] {
    const Buffer buffer{value, bytes, written, live(handle).stream};
    get(live(data), data_parameter(parameter), buffer);
  });
}
